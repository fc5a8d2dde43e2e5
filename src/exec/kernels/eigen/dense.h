// What the kernels share. This folder is compiled once for each instruction set.
//
// No kernel peels a sum to reach an aligned address, so the order of additions, and with it every
// bit of a result, depends on shapes and steps alone.
#pragma once

// Callers may be deep in a small thread's stack.
#define EIGEN_STACK_ALLOCATION_LIMIT 32768
#include <Eigen/Core>

#include "exec/kernels/eigen/table.h"
#include "exec/kernels/headroom.h"

namespace seamjit::exec {

using Eigen::Index;

template <typename Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

template <typename Scalar>
bool AreFinite(const Scalar* data, Index count) {
  // Zero times an infinity or a NaN is a NaN.
  return (Eigen::Map<const Vector<Scalar>>(data, count) * Scalar{0}).sum() == 0;
}

template <typename Scalar>
void CopyInCOrder(const MatrixView<Scalar>& m, Scalar* out) {
  for (Index row = 0; row < m.rows; ++row) {
    for (Index column = 0; column < m.columns; ++column) *out++ = m.At(row, column);
  }
}

extern const FactorKernels kFactorKernels;

}  // namespace seamjit::exec
