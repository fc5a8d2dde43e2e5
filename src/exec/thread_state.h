// What one thread's nested calls share.
#pragma once

#include <cstddef>
#include <cstdint>

namespace seamjit::exec {

class Loans;

// Addresses in a C stack, which grows down.
struct StackBounds {
  StackBounds() = default;
  StackBounds(const void* lowest, size_t size);

  uintptr_t limit = 0;  // Leaves room for our kernels, and for the Python code that we call.
  uintptr_t floor = 0;  // Leaves room to raise RecursionError.
};

// Work is counted in ops and elements, never timed, so that a rerun takes the same decisions.
struct ThreadState {
  int64_t generic_work = 0;
  int64_t native_work = 0;  // In regions that beat CPython.
  // generic_work at the latest compilation. Earlier work no longer argues for another.
  int64_t settled_work = 0;
  int call_depth = 0;      // Graphs that the executor is running.
  int loop_depth = 0;      // Loops around the calls that led here.
  int64_t reentries = 0;   // Times that the C++ host has entered Python.
  Loans* loans = nullptr;  // Of the call from C++ that is running, once Python has seen one.
  void* doomed = nullptr;  // See runtime/release.h.
  StackBounds stack;

  // Whether the C stack has `bytes` left, above its limit.
  bool HasStack(uintptr_t bytes = 0) {
    if (stack.limit == 0) FindStackLimit();
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > stack.limit + bytes;
  }
  // After HasStack has said no: whether the original may still be called.
  [[nodiscard]] bool IsAboveStackFloor() const {
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > stack.floor;
  }

 private:
  void FindStackLimit();
};

// The C library keeps room for a few such fast variables in libraries that are loaded late.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadState this_thread_state;

inline ThreadState& ThisThread() { return this_thread_state; }

}  // namespace seamjit::exec
