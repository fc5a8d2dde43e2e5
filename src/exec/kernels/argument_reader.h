// A kernel's arguments, in the order in which they were passed.
#pragma once

#include <utility>

#include "interp/word.h"

namespace seamjit::exec {

class ArgumentReader {
 public:
  explicit ArgumentReader(const interp::Word* words) : next_(words) {}

  int64_t Integer() { return (next_++)->integer; }
  double Real() { return (next_++)->real; }
  template <typename Enum>
  Enum Choice() {
    return static_cast<Enum>(Integer());
  }
  template <typename T = char>
  T* Pointer() {
    return static_cast<T*>((next_++)->pointer);
  }
  const int64_t* Integers(int64_t count) { return &std::exchange(next_, next_ + count)->integer; }

 private:
  const interp::Word* next_;
};

}  // namespace seamjit::exec
