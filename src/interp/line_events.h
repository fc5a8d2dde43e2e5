// Whether a debugger or a coverage tool wants to see lines run.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// Whether a tool of sys.monitoring wants the lines of a Python function. Quick while there is none.
bool MonitorWantsLines(PyObject* function);

inline bool AreLinesWatched([[maybe_unused]] PyObject* function) {
  if (PyThreadState_Get()->c_tracefunc != nullptr) return true;
#if PY_VERSION_HEX >= 0x030C0000
  return MonitorWantsLines(function);
#else
  return false;
#endif
}

}  // namespace seamjit::interp
