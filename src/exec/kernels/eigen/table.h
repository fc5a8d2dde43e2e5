// What each build of Eigen exports. Plain data only, so that no wide code is shared with the
// caller.
#pragma once

#include <cstddef>

namespace seamjit::exec {

// Steps count elements, and may be zero or negative.
template <typename Scalar>
struct MatrixView {
  Scalar* data;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t row_step;
  std::ptrdiff_t column_step;

  [[nodiscard]] Scalar& At(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return data[(row * row_step) + (column * column_step)];
  }
  [[nodiscard]] MatrixView Transposed() const {
    return {data, columns, rows, column_step, row_step};
  }
  [[nodiscard]] MatrixView Rows(std::ptrdiff_t first, std::ptrdiff_t end) const {
    return {data + (first * row_step), end - first, columns, row_step, column_step};
  }
  [[nodiscard]] MatrixView Columns(std::ptrdiff_t first, std::ptrdiff_t end) const {
    return Transposed().Rows(first, end).Transposed();
  }
  bool operator==(const MatrixView&) const = default;
};

// Within both limits, every element of a product of matrices adds its terms in the same order, so
// a matrix times its own transpose is exactly symmetric.
constexpr std::ptrdiff_t kMaxSymmetricDepth = 256;
constexpr std::ptrdiff_t kMaxSymmetricWork = 200'000;

template <typename Scalar>
struct ProductKernels {
  // Writes the product of two non-empty matrices to `out`, whose rows are contiguous. False if the
  // result is not finite, or memory ran out.
  bool (*multiply)(const MatrixView<Scalar>& a, const MatrixView<Scalar>& b,
                   const MatrixView<Scalar>& out);
  // Adds `a` times the single column `x` to `out`. False if memory ran out.
  bool (*add_matrix_vector)(const MatrixView<Scalar>& a, const MatrixView<Scalar>& x, Scalar* out);
  Scalar (*dot)(std::ptrdiff_t count, const Scalar* a, std::ptrdiff_t a_step, const Scalar* b,
                std::ptrdiff_t b_step);
};

// Above this order, LAPACK's blocked factorisations win.
constexpr std::ptrdiff_t kMaxFactoredOrder = 64;

// Each takes a square matrix of order 1 to kMaxFactoredOrder, and writes in C order. False if the
// matrix is close to singular or indefinite, or if anything is not finite.
struct FactorKernels {
  bool (*solve)(const MatrixView<double>& a, const MatrixView<double>& b, double* out);
  bool (*invert)(const MatrixView<double>& a, double* out);
  bool (*determinant)(const MatrixView<double>& a, double* out);
  bool (*cholesky)(const MatrixView<double>& a, double* out);
};

struct EigenTable {
  const ProductKernels<float>* singles;
  const ProductKernels<double>* doubles;
  const FactorKernels* factors;
};

constexpr const char* kEigenTableSymbol = "seamjit_eigen_table";

}  // namespace seamjit::exec
