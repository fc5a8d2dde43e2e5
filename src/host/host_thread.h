// What the host keeps for each thread that uses it.
#pragma once

#include <atomic>
#include <cstddef>

#include "interp/python.h"

namespace seamjit::host {

struct HostThread {
  PyThreadState* python = nullptr;  // Lasts as long as the thread.
  size_t index = 0;                 // Small, unique among live threads, and reused.
  // A deadline or a cancellation on this thread has fired.
  std::atomic<bool> interrupted = false;
};

// The initial-exec model makes it one load. The C library keeps room for a few such variables in
// libraries that are loaded late.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local HostThread* this_host_thread;

// Takes the GIL for a moment. Throws Error if the interpreter is gone.
HostThread& AdoptThisThread();

inline HostThread& ThisHostThread() {
  return this_host_thread != nullptr ? *this_host_thread : AdoptThisThread();
}

// Throws the Error of the deadline or cancellation that has fired, if any. Needs no GIL.
void ThrowIfInterrupted(HostThread& thread);

}  // namespace seamjit::host
