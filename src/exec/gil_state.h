// Whether a thread holds the GIL, for code that takes it only when it must.
#pragma once

#include "interp/layout/object_layout.h"

namespace seamjit::exec {

class GilState {
 public:
  // For a thread that holds it.
  GilState() = default;
  explicit GilState(PyThreadState* thread)
      : thread_(thread), is_held_(interp::RunningThread() == thread) {}

  [[nodiscard]] bool IsHeld() const { return is_held_; }
  [[nodiscard]] const PyThreadState& python() const { return *thread_; }

  // Whether it had to be taken.
  bool Hold() {
    if (is_held_) return false;
    PyEval_RestoreThread(thread_);
    return is_held_ = true;
  }
  void Release() {
    thread_ = PyEval_SaveThread();
    is_held_ = false;
  }

 private:
  PyThreadState* thread_ = nullptr;
  bool is_held_ = true;
};

}  // namespace seamjit::exec
