// The elements of bytes, bytearrays and the `array` module's arrays. NumPy may view the same
// memory, so they are in alias set 0.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// The index is in range.
Ref BufferItem(Tracer& t, const Value& buffer, Id index, const ValueType& seen);
// Null where CPython must store that value.
Ref SetBufferItem(Tracer& t, const Value& buffer, Id index, const Ref& value);

void AddBufferMethods(LoweringTable& table);

}  // namespace seamjit::exec::specialize
