// Kernels that read a dense boolean mask. Each takes the mask and its size as its first words.
#pragma once

#include "exec/kernels/array_kernels.h"

namespace seamjit::exec {

// Leaves the number of true elements in the first word.
int64_t CountTrueKernel(interp::Word* words);
// More words: that count, a dense target with a row for each, the mask's rank and extents.
int64_t NonzeroKernel(interp::Word* words);
// More words: that count, a dense target, the item size, the source and its stride.
int64_t CompressKernel(interp::Word* words);

}  // namespace seamjit::exec
