// Products on one thread, and the table that exports every kernel.

#include <array>
#include <cmath>
#include <limits>
#include <new>

#include "exec/kernels/eigen/dense.h"
#include "exec/kernels/eigen/panel_product.h"

namespace seamjit::exec {
namespace {

using Eigen::ColMajor;
using Eigen::Dynamic;
using Eigen::RowMajor;

constexpr Index kLongColumn = 256;
constexpr Index kColumnsAtOnce = 8;
// The rows of the left operand that PanelProduct passes over again and again stay in cache.
constexpr Index kRowBlockBytes = Index{192} * 1024;

template <typename Scalar>
bool IsRowMajor(const MatrixView<Scalar>& m) {
  return m.column_step == 1 && m.row_step >= m.columns;
}

// The matrix itself if its rows or its columns are contiguous, else a copy in `storage`.
template <typename Scalar>
MatrixView<Scalar> WithUnitStep(const MatrixView<Scalar>& m, Vector<Scalar>& storage) {
  if (IsRowMajor(m) || IsRowMajor(m.Transposed())) return m;
  storage.resize(m.rows * m.columns);
  CopyInCOrder(m, storage.data());
  return {storage.data(), m.rows, m.columns, m.columns, 1};
}

// Calls `use` with the matrix's storage order, as a constant, and its outer step.
template <typename Scalar>
void ByOrder(const MatrixView<Scalar>& m, const auto& use) {
  if (IsRowMajor(m)) {
    use(std::integral_constant<int, RowMajor>(), m.row_step);
  } else {
    use(std::integral_constant<int, ColMajor>(), m.column_step);
  }
}

template <typename Scalar>
constexpr Scalar kHeadroom = static_cast<Scalar>(kSumHeadroom);

// NumPy's sums start from +0, so they are never -0.
template <typename Scalar>
Scalar Dot(Index count, const Scalar* a, Index a_step, const Scalar* b, Index b_step) {
  using Contiguous = Eigen::Map<const Vector<Scalar>>;
  constexpr Scalar kScale = kHeadroom<Scalar>;
  if (a_step == 1 && b_step == 1)
    return Scalar{0} + ((Contiguous(a, count) * kScale).dot(Contiguous(b, count)) / kScale);
  Scalar sums[4] = {};
  for (; count >= 4; count -= 4) {
#pragma GCC unroll 4
    for (Scalar& sum : sums) {
      sum += *a * kScale * *b;
      a += a_step;
      b += b_step;
    }
  }
  for (; count > 0; --count, a += a_step, b += b_step) sums[0] += *a * kScale * *b;
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) / kScale;
}

// Eigen's kernel spends longer on adding up its lanes than such rows take.
template <int kWidth, typename Scalar>
void AddNarrowRows(const MatrixView<Scalar>& a, const MatrixView<Scalar>& x, Scalar* out) {
  Scalar factors[kWidth];
  for (int k = 0; k < kWidth; ++k) factors[k] = x.At(k, 0) * kHeadroom<Scalar>;
  for (Index row = 0; row < a.rows; ++row) {
    Scalar sum = 0;
#pragma GCC unroll 4
    for (int k = 0; k < kWidth; ++k) sum = Eigen::internal::pmadd(a.At(row, k), factors[k], sum);
    out[row] += sum / kHeadroom<Scalar>;
  }
}

// A few long rows, in one pass over memory.
template <int kHeight, typename Scalar>
void AddFewRows(const MatrixView<Scalar>& a, const MatrixView<Scalar>& x, Scalar* out) {
  Scalar even[kHeight] = {};
  Scalar odd[kHeight] = {};
  const auto add = [&](Scalar* sums, Index k) {
#pragma GCC unroll 4
    for (int row = 0; row < kHeight; ++row)
      sums[row] = Eigen::internal::pmadd(a.At(row, k), x.At(k, 0) * kHeadroom<Scalar>, sums[row]);
  };
  for (Index k = 1; k < a.columns; k += 2) {
    add(even, k - 1);
    add(odd, k);
  }
  if (a.columns % 2 != 0) add(even, a.columns - 1);
#pragma GCC unroll 4
  for (int row = 0; row < kHeight; ++row) out[row] += (even[row] + odd[row]) / kHeadroom<Scalar>;
}

// `x` has been multiplied by the headroom.
template <typename Scalar>
void AddByEigen(const MatrixView<Scalar>& a, const Scalar* x, Scalar* out) {
  ByOrder(a, [&](auto order, Index step) {
    constexpr int kOrder = decltype(order)::value;
    using Left = Eigen::internal::const_blas_data_mapper<Scalar, Index, kOrder>;
    using Right = Eigen::internal::const_blas_data_mapper<Scalar, Index, RowMajor - kOrder>;
    using Kernel = Eigen::internal::general_matrix_vector_product<Index, Scalar, Left, kOrder,
                                                                  false, Scalar, Right, false>;
    // Eigen would walk down more long columns at once than the prefetcher can follow.
    const Index run = kOrder == ColMajor && a.rows >= kLongColumn ? kColumnsAtOnce : a.columns;
    for (Index k = 0; k < a.columns; k += run) {
      Kernel::run(a.rows, std::min(run, a.columns - k), Left(&a.At(0, k), step), Right(x + k, 1),
                  out, 1, 1 / kHeadroom<Scalar>);
    }
  });
}

template <typename Scalar>
bool AddMatrixVector(const MatrixView<Scalar>& a, const MatrixView<Scalar>& x, Scalar* out) try {
  constexpr std::array kByWidth = {AddNarrowRows<1, Scalar>, AddNarrowRows<2, Scalar>,
                                   AddNarrowRows<3, Scalar>, AddNarrowRows<4, Scalar>};
  constexpr std::array kByHeight = {AddFewRows<2, Scalar>, AddFewRows<3, Scalar>,
                                    AddFewRows<4, Scalar>};
  const bool is_by_rows = IsRowMajor(a);
  if (a.columns <= std::ssize(kByWidth) && a.row_step != 1) {
    kByWidth[a.columns - 1](a, x, out);
  } else if (!is_by_rows && a.rows >= 2 && a.rows - 2 < std::ssize(kByHeight)) {
    kByHeight[a.rows - 2](a, x, out);
  } else if (a.rows == 1 || (!is_by_rows && !IsRowMajor(a.Transposed()))) {
    for (Index row = 0; row < a.rows; ++row)
      out[row] += Dot(a.columns, &a.At(row, 0), a.column_step, x.data, x.row_step);
  } else {
    ei_declare_aligned_stack_constructed_variable(Scalar, vector, x.rows, nullptr);
    if (x.row_step != 1) CopyInCOrder(x, vector);
    Eigen::Map<Vector<Scalar>>(vector, x.rows) =
        Eigen::Map<Vector<Scalar>>(x.row_step == 1 ? x.data : vector, x.rows) * kHeadroom<Scalar>;
    AddByEigen(a, vector, out);
  }
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

template <typename Scalar>
bool MatrixVector(const MatrixView<Scalar>& a, const MatrixView<Scalar>& x, Scalar* out) {
  std::fill_n(out, a.rows, Scalar{0});
  return AddMatrixVector(a, x, out) && AreFinite(out, a.rows);
}

// Whether a product of two such elements leaves the headroom. Its rows or columns are contiguous.
template <typename Scalar>
bool IsModerate(const MatrixView<Scalar>& matrix) {
  MatrixView<Scalar> m = IsRowMajor(matrix) ? matrix : matrix.Transposed();
  if (m.row_step == m.columns) m = {m.data, 1, m.rows * m.columns, 0, 1};
  const Scalar scale = std::sqrt(std::numeric_limits<Scalar>::max()) * std::sqrt(kHeadroom<Scalar>);
  for (Index row = 0; row < m.rows; ++row) {
    const Eigen::Map<const Vector<Scalar>> elements(&m.At(row, 0), m.columns);
    if ((elements * scale * Scalar{0}).sum() != 0) return false;
  }
  return true;
}

// Calls the blocked kernel directly: `a * b` would also compile a coefficient-wise product, whose
// rounding depends on the alignment of `out`.
template <typename Scalar>
bool BlockedProduct(const MatrixView<Scalar>& left, const MatrixView<Scalar>& right,
                    const MatrixView<Scalar>& out) {
  using Eigen::internal::gemm_blocking_space;
  using Eigen::internal::general_matrix_matrix_product;
  Vector<Scalar> a_copy;
  Vector<Scalar> b_copy;
  const MatrixView<Scalar> a = WithUnitStep(left, a_copy);
  const MatrixView<Scalar> b = WithUnitStep(right, b_copy);
  if (!IsModerate(a) || !IsModerate(b)) return false;
  for (Index row = 0; row < out.rows; ++row) std::fill_n(&out.At(row, 0), out.columns, Scalar{0});
  gemm_blocking_space<RowMajor, Scalar, Scalar, Dynamic, Dynamic, Dynamic> blocking(
      a.rows, b.columns, a.columns, 1, true);
  ByOrder(a, [&](auto a_order, Index a_step) {
    ByOrder(b, [&](auto b_order, Index b_step) {
      general_matrix_matrix_product<Index, Scalar, decltype(a_order)::value, false, Scalar,
                                    decltype(b_order)::value, false, RowMajor,
                                    1>::run(a.rows, b.columns, a.columns, a.data, a_step, b.data,
                                            b_step, out.data, 1, out.row_step, 1, blocking);
    });
  });
  return true;
}

template <typename Scalar>
bool Multiply(const MatrixView<Scalar>& a, const MatrixView<Scalar>& b,
              const MatrixView<Scalar>& out) try {
  using Panels = PanelProduct<Scalar>;
  static_assert(Panels::kMaxDepth >= kMaxSymmetricDepth);
  if (a.rows == 1) return MatrixVector(b.Transposed(), a.Transposed(), out.data);
  if (b.columns == 1 && out.row_step == 1) return MatrixVector(a, b, out.data);
  if (a.columns > Panels::kMaxDepth) return BlockedProduct(a, b, out);
  if (a.rows * a.columns * b.columns <= kMaxSymmetricWork) return Panels::Run(a, b, out);
  if (a.column_step != 1) return BlockedProduct(a, b, out);
  const Index blocks = 1 + (a.rows * a.columns * Index{sizeof(Scalar)} / kRowBlockBytes);
  const Index height = ((a.rows / blocks / 6) + 1) * 6;
  for (Index row = 0; row < a.rows; row += height) {
    const Index end = std::min(row + height, a.rows);
    if (!Panels::Run(a.Rows(row, end), b, out.Rows(row, end))) return false;
  }
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

template <typename Scalar>
constexpr ProductKernels<Scalar> kProducts = {
    .multiply = Multiply<Scalar>, .add_matrix_vector = AddMatrixVector<Scalar>, .dot = Dot<Scalar>};

}  // namespace

extern "C" [[gnu::visibility("default")]] const EigenTable seamjit_eigen_table = {
    .singles = &kProducts<float>, .doubles = &kProducts<double>, .factors = &kFactorKernels};

}  // namespace seamjit::exec
