// Eigen's products. This file is compiled once for each instruction set.
//
// No kernel here peels a loop to reach an aligned address, so the order of additions, and with it
// every bit of the result, depends on shapes and steps alone.

// Callers may be deep in a small thread's stack.
#define EIGEN_STACK_ALLOCATION_LIMIT 32768
#include <Eigen/Core>
#include <new>

#include "exec/kernels/eigen/table.h"

namespace seamjit::exec {
namespace {

using Eigen::Dynamic;
using Eigen::Index;

// Up to this many multiplications, plain loops beat setting a kernel up.
constexpr Index kTinyProduct = 128;

template <typename Scalar>
using Vector = Eigen::Matrix<Scalar, Dynamic, 1>;
template <typename Scalar, int Order>
using Matrix = Eigen::Matrix<Scalar, Dynamic, Dynamic, Order>;

template <int Order, typename Scalar>
auto AsMatrix(const MatrixView<Scalar>& m) {
  const Index step = Order == Eigen::RowMajor ? m.row_step : m.column_step;
  return Eigen::Map<const Matrix<Scalar, Order>, Eigen::Unaligned, Eigen::OuterStride<>>(
      m.data, m.rows, m.columns, Eigen::OuterStride<>(step));
}

template <typename Scalar>
auto AsVector(const MatrixView<Scalar>& row) {
  return Eigen::Map<const Vector<Scalar>>(row.data, row.columns);
}

template <typename Scalar>
MatrixView<Scalar> Transposed(const MatrixView<Scalar>& m) {
  return {m.data, m.columns, m.rows, m.column_step, m.row_step};
}

template <typename Scalar>
Scalar At(const MatrixView<Scalar>& m, Index row, Index column) {
  return m.data[(row * m.row_step) + (column * m.column_step)];
}

template <typename Scalar>
bool IsRowMajor(const MatrixView<Scalar>& m) {
  return (m.column_step == 1 || m.columns == 1) && (m.row_step >= m.columns || m.rows == 1);
}

// The matrix itself if its rows are contiguous, else a copy in `storage`.
template <typename Scalar>
MatrixView<Scalar> RowMajor(const MatrixView<Scalar>& m, Vector<Scalar>& storage) {
  if (IsRowMajor(m)) return m;
  storage.resize(m.rows * m.columns);
  Scalar* next = storage.data();
  for (Index row = 0; row < m.rows; ++row) {
    for (Index column = 0; column < m.columns; ++column) *next++ = At(m, row, column);
  }
  return {storage.data(), m.rows, m.columns, m.columns, 1};
}

template <typename Scalar>
void TinyProduct(const MatrixView<Scalar>& a, const MatrixView<Scalar>& b, Scalar* out) {
  for (Index row = 0; row < a.rows; ++row) {
    for (Index column = 0; column < b.columns; ++column) {
      Scalar sum = 0;
      for (Index k = 0; k < a.columns; ++k) sum += At(a, row, k) * At(b, k, column);
      *out++ = sum;
    }
  }
}

// `a` times the transpose of the single row `x`.
template <typename Scalar>
void MatrixVector(const MatrixView<Scalar>& a, const MatrixView<Scalar>& x, Scalar* out) {
  Vector<Scalar> a_copy;
  Vector<Scalar> x_copy;
  const auto vector = AsVector(RowMajor(x, x_copy));
  Eigen::Map<Vector<Scalar>> result(out, a.rows);
  if (a.rows == 1) {
    // NumPy's sums start from +0, so they are never -0.
    *out = Scalar{0} + AsVector(RowMajor(a, a_copy)).dot(vector);
  } else if (IsRowMajor(Transposed(a))) {
    result.noalias() = AsMatrix<Eigen::ColMajor>(a) * vector;
  } else {
    result.noalias() = AsMatrix<Eigen::RowMajor>(RowMajor(a, a_copy)) * vector;
  }
}

// Calls the blocked kernel directly: `a * b` would also compile a coefficient-wise product, whose
// rounding depends on the alignment of `out`.
template <typename Scalar>
void MatrixMatrix(const MatrixView<Scalar>& left, const MatrixView<Scalar>& right, Scalar* out) {
  using Eigen::internal::gemm_blocking_space;
  using Eigen::internal::general_matrix_matrix_product;
  constexpr int kOrder = Eigen::RowMajor;
  Vector<Scalar> a_copy;
  Vector<Scalar> b_copy;
  const MatrixView<Scalar> a = RowMajor(left, a_copy);
  const MatrixView<Scalar> b = RowMajor(right, b_copy);
  Eigen::Map<Vector<Scalar>>(out, a.rows * b.columns).setZero();
  gemm_blocking_space<kOrder, Scalar, Scalar, Dynamic, Dynamic, Dynamic> blocking(
      a.rows, b.columns, a.columns, 1, true);
  general_matrix_matrix_product<Index, Scalar, kOrder, false, Scalar, kOrder, false, kOrder,
                                1>::run(a.rows, b.columns, a.columns, a.data, a.row_step, b.data,
                                        b.row_step, out, 1, b.columns, 1, blocking);
}

template <typename Scalar>
bool MatMul(MatrixView<Scalar> a, MatrixView<Scalar> b, Scalar* out) {
  const Index size = a.rows * b.columns;
  try {
    if (size * a.columns <= kTinyProduct) {
      TinyProduct(a, b, out);
    } else if (b.columns == 1) {
      MatrixVector(a, Transposed(b), out);
    } else if (a.rows == 1) {
      MatrixVector(Transposed(b), a, out);
    } else {
      MatrixMatrix(a, b, out);
    }
  } catch (const std::bad_alloc&) {
    return false;
  }
  // Zero times an infinity or a NaN is a NaN.
  return (Eigen::Map<const Vector<Scalar>>(out, size) * Scalar{0}).sum() == 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const EigenTable seamjit_eigen_table = {
    .matmul_f32 = MatMul<float>, .matmul_f64 = MatMul<double>};

}  // namespace seamjit::exec
