// New arrays.
#pragma once

#include "exec/specialize/arguments.h"

namespace seamjit::exec::specialize {

Ref NewArray(Tracer& t, Kind dtype, const Ids& shape, Layout layout, bool zeroed);
// Memory of `like`'s dtype that lasts only for the current op.
Ref ScratchArray(Tracer& t, const Value& like, const Ids& shape);

// The dtype that a `dtype` argument names. kOtherKind if it has no native form.
Kind DtypeArgument(const Ref& argument, Kind absent);

void AddArrayCreation(LoweringTable& table);

}  // namespace seamjit::exec::specialize
