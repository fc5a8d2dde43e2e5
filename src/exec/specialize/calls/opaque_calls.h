// Calls that CPython makes from machine code.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Emits the current op and gives its result, or kNone unless it is a call that was last opaque.
Id EmitOpaqueCall(Tracer& t, const Step& step);

}  // namespace seamjit::exec::specialize
