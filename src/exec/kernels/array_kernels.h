// Precompiled array operations that machine code calls with raw pointers, shapes and strides.
#pragma once

#include <cstdint>

#include "interp/word.h"

namespace seamjit::exec {

// A kernel reads its arguments from the words, and may leave results in them. It is called with the
// GIL held. It returns roughly how many additions' worth of work it did, or kKernelFailed, with no
// exception set and nothing visible written, if NumPy must do the op.
using KernelFunction = int64_t (*)(interp::Word* words);
constexpr int64_t kKernelFailed = -1;

struct ArrayKernel {
  KernelFunction run;
  int site;
};

// Words: item size, rank, target, source, extents, target strides, source strides. They may
// overlap.
int64_t CopyKernel(interp::Word* words);
// Words: item size, rank, target, the item or its two halves, extents, target strides.
int64_t FillKernel(interp::Word* words);

struct Strided {
  char* data;
  const int64_t* strides;
};
// Between memory that does not overlap.
void CopyElements(int64_t item_size, int rank, const int64_t* extents, Strided to, Strided from);
void CopyInParallel(int64_t item_size, int rank, const int64_t* extents, Strided to, Strided from);

}  // namespace seamjit::exec
