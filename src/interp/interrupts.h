// Keeps signal handlers, and what they raise, out of the Python code that we run for ourselves.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// The user's code gets the exception when it next looks for interrupts.
void RaiseLater(py::object exception);

// Clears the error of an op that CPython will do again. But some ops, such as arithmetic on long
// ints, run signal handlers, which run only once: what those raise is raised later.
void DiscardError();

// While this lives, Python's signal handlers wait. They run when Python next looks for interrupts.
class DeferredSignals {
 public:
  DeferredSignals();
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

 private:
  bool is_outermost_ = false;
};

}  // namespace seamjit::interp
