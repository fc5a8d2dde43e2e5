// Calls of ctypes functions, with ctypes' own conversions.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The current op is a call. Null where ctypes, or CPython, must make it.
Ref CallCtypesFunction(Tracer& t, const std::vector<std::string>& keywords);

}  // namespace seamjit::exec::specialize
