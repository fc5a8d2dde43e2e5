// Kernels that run along one axis of dense arrays.
#pragma once

#include "exec/kernels/array_kernels.h"

namespace seamjit::exec {

enum class ScanStep : uint8_t { kAdd, kMultiply, kMinimum, kMaximum };

// Words: dtype, kMinimum or kMaximum, source, number of rows, their length (not 0), and an int64
// target. With a null target, the one result is left in the first word.
int64_t ArgExtremeKernel(interp::Word* words);
// Words: dtype (a float, or else taken as int64), step, source, target, and the number of elements
// outside, along and inside the axis. Fails where NumPy would warn of overflow or an invalid value.
int64_t AccumulateKernel(interp::Word* words);

}  // namespace seamjit::exec
