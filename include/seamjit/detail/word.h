// The unit in which unboxed values pass between machine code and the runtime.
#pragma once

#include <cstdint>

namespace seamjit::detail {

// A bool is 0 or 1, an f32 fills the low four bytes, and an i128 takes two words, low one first.
union Word {
  int64_t integer;
  double real;
  float single;
  void* pointer;
};

}  // namespace seamjit::detail
