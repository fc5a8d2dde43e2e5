// Indexing arrays. A view is only arithmetic on a header.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// These take the current op's operands, and give null where NumPy must do it.
Ref ArrayItem(Tracer& t);
Ref SetArrayItem(Tracer& t);

// `array[index]`, for an index that is in range.
Ref Row(Tracer& t, const Value& array, Id index);
// `array[index]`, for an index without arrays that leaves an axis. Null where NumPy must do it.
Ref BasicView(Tracer& t, const Value& array, const Ref& index);
Id SizeOf(Tracer& t, const Ids& shape);

}  // namespace seamjit::exec::specialize
