// What each build of Eigen exports. Plain data only, so that no wide code is shared with the
// caller.
#pragma once

#include <cstddef>

namespace seamjit::exec {

// Steps count elements, and may be zero or negative.
template <typename Scalar>
struct MatrixView {
  const Scalar* data;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t row_step;
  std::ptrdiff_t column_step;
};

// Writes the product of two non-empty matrices to `out`, in C order. False if the result is not
// finite, or memory ran out.
template <typename Scalar>
using MatMulKernel = bool (*)(MatrixView<Scalar> a, MatrixView<Scalar> b, Scalar* out);

struct EigenTable {
  MatMulKernel<float> matmul_f32;
  MatMulKernel<double> matmul_f64;
};

constexpr const char* kEigenTableSymbol = "seamjit_eigen_table";

}  // namespace seamjit::exec
