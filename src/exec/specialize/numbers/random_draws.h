// Calls of the methods of random generators. A draw is an effect, so no exit repeats one.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The attribute of the current op's operand, as a kMethod. Null unless it is a native draw.
Ref DrawMethod(Tracer& t, const std::string& name);
// Whether the current call is of one, as far as is known.
bool IsCallOfDraw(Tracer& t);
// Null where the library must make that call.
Ref CallDraw(Tracer& t, const std::vector<std::string>& keywords);

}  // namespace seamjit::exec::specialize
