// Ops that CPython does, but that have only ever read or built plain objects. They are no effect,
// so nothing is checked again after them and loads move past them.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Null unless the current op is one.
Ref RunHarmless(Tracer& t, const Step& step);

// Cell `index` of a function that this graph made, or null for any other.
Ref CellOfNewFunction(Tracer& t, const Value& function, int index);

}  // namespace seamjit::exec::specialize
