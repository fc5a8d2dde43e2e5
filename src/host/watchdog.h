// Interrupts threads whose time is up, with asynchronous Python exceptions. Machine code takes them
// at its safepoints.
#pragma once

#include <chrono>

#include "exec/interrupt_shield.h"
#include "host/host_thread.h"

namespace seamjit::host {

using Clock = std::chrono::steady_clock;

// Has the watchdog interrupt the constructing thread from `due` on, until it is destroyed.
class Watch {
 public:
  enum class Cause { kCancelled, kDeadline };

  Watch(Cause cause, Clock::time_point due);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  // Makes it due now. Any thread may call it, and it never waits for the GIL.
  void Fire();

 private:
  friend class Watchdog;

  // The watchdog's mutex guards the members that change.
  HostThread& thread_ = ThisHostThread();
  exec::InterruptState& interrupts_ = exec::ThisThreadInterrupts();
  PyObject* exception_class_;
  Clock::time_point due_;  // When to send the exception next.
  bool has_fired_ = false;
};

}  // namespace seamjit::host
