// Sends a call of a jitted function elsewhere: to the original while its lines are watched, or to
// the pytest plugin.
#pragma once

#include "interp/line_events.h"

namespace seamjit::exec {

// If not null, is called in place of each jitted function, with that as its first argument.
extern PyObject* call_interceptor;

// Whether this thread's calls may be diverted. Returns the previous setting.
bool SetDiverts(bool diverts);
bool Diverts();

inline bool IsDiverted(PyObject* original) {
  return (call_interceptor != nullptr || interp::AreLinesWatched(original)) && Diverts();
}

PyObject* CallDiverted(PyObject* jitted, PyObject* const* arguments, size_t count,
                       PyObject* keywords);

}  // namespace seamjit::exec
