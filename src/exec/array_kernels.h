// Precompiled array operations that machine code calls with raw pointers, shapes and strides.
#pragma once

#include <cstdint>

#include "interp/word.h"

namespace seamjit::exec {

enum class ArrayKernel : uint8_t {
  // Words: item size, rank, target, source, extents, target strides, source strides. The two may
  // overlap.
  kCopy,
  // Words: item size, rank, target, the item's bytes in two words, extents, target strides.
  kFill,
};

// False, with nothing written, if memory ran out.
bool RunArrayKernel(ArrayKernel kernel, const interp::Word* words);

}  // namespace seamjit::exec
