// Kernels that move rows between the places that integer arrays pick and a list. A row is what is
// left of the indexed array once the indices are applied, and may be one element.
//
// Words: dtype, number of rows, a row's rank and extents; the indexed array's data and row strides;
// the list's data, its step from row to row and its row strides; the number of indices, and for
// each its int64 data, its step, and the extent and stride of the axis that it indexes.
#pragma once

#include "exec/kernels/array_kernels.h"

namespace seamjit::exec {

int64_t TakeKernel(interp::Word* words);
// These two fail if the indexed array overlaps anything else.
int64_t PutKernel(interp::Word* words);
// For floats, and integers of 4 or 8 bytes. Rows have one axis at most.
int64_t AddAtKernel(interp::Word* words);

// Words: the zeroed bins and their number, the dense values, their number and item size (uint8 or
// int64), and dense float64 weights or null.
int64_t BincountKernel(interp::Word* words);

}  // namespace seamjit::exec
