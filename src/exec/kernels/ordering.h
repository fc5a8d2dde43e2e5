// Kernels that sort and search. NumPy's C functions do the sorting, so ties fall as they do there.
// An array is passed as its dtype, rank, data, extents and strides.
#pragma once

#include "exec/kernels/array_kernels.h"

namespace seamjit::exec {

enum class Ordering : uint8_t { kSort, kStableSort, kPartition };

// Words: an array, the ordering, the axis, the place to partition at (in range), and a dense int64
// target for the permutation, or null to reorder the array itself.
int64_t OrderKernel(interp::Word* words);
// Words: the sorted array, the keys, NumPy's side, a dense int64 target.
int64_t SearchSortedKernel(interp::Word* words);
// Words: dtype (float64 or int64), data, length, stride, NumPy's side, the key. Leaves the place in
// the first word.
int64_t BisectKernel(interp::Word* words);
// Words: a dense float64 array with rows that are not empty, which it reorders, whether the median
// is wanted, the fraction, a size that elements must stay below, a dense float64 target.
int64_t QuantileKernel(interp::Word* words);

}  // namespace seamjit::exec
