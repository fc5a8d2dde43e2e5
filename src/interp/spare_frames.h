// Lifts the recursion limit over our own use of Python, however deep the user's calls have gone.
#pragma once

#include <algorithm>

#include "interp/layout/frame_layout.h"

namespace seamjit::interp {

class SpareFrames {
 public:
  SpareFrames() { FramesLeft(thread_) += added_; }
  SpareFrames(const SpareFrames&) = delete;
  SpareFrames& operator=(const SpareFrames&) = delete;
  ~SpareFrames() { FramesLeft(thread_) -= added_; }

 private:
  // The deepest tree that CPython 3.11 compiles from text under its default limit.
  static constexpr int kFrames = 3000;

  PyThreadState& thread_ = *PyThreadState_Get();
  const int added_ = std::max(0, kFrames - FramesLeft(thread_));
};

}  // namespace seamjit::interp
