// Vectors of a few elements are worked on in registers, with no loop and no allocation.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Whether it is a vector whose elements have a form in scalar code.
bool HasScalarForm(const Tracer& t, const Ref& vector);
// The same, and its length is fixed.
bool IsShortVector(const Tracer& t, const Ref& vector);

// All of the elements of such a vector, which has that length.
Refs ShortElements(Tracer& t, const Ref& vector, int64_t count);
void StoreShortVector(Tracer& t, const Value& target, const Refs& elements);
Ref SumShortVector(Tracer& t, const Ref& vector);

}  // namespace seamjit::exec::specialize
