// Keeps a C++ host's deadlines and cancellations out of the Python code that we run for ourselves.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

// Guarded by the GIL, since another thread sends the interrupts.
struct InterruptState {
  int shields = 0;           // None is sent while this is positive.
  PyObject* sent = nullptr;  // The class of the latest asynchronous exception.
};

InterruptState& ThisThreadInterrupts();

// Drops an interrupt that is pending, and holds off others. The host repeats them, so none is lost.
// Needs the GIL.
class InterruptShield {
 public:
  InterruptShield();
  ~InterruptShield() { --ThisThreadInterrupts().shields; }
  InterruptShield(const InterruptShield&) = delete;
  InterruptShield& operator=(const InterruptShield&) = delete;
};

}  // namespace seamjit::exec
