// Keeps the identity of a NaN, as interp/nan_identity.h describes, at little cost to other numbers.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// For a number that was just unboxed: exits if it is a NaN with no name, unless only arithmetic
// will see it. `object` is what it came from, if a temporary holds that, or else kNone.
void RefuseStoredNan(Tracer& t, const Value& number, Id object = kNone);

// The same scalar, with a plain float for any named NaN.
Ref WithoutNanNames(Tracer& t, const Ref& scalar);
// The current op's operands. If it only needs their values, every number is a plain scalar.
Refs OperandsByValue(Tracer& t, const ir::Op& op);

// For an operand that is about to become an object: exits if a NaN in it would become another one
// later. Once that has happened, BoxSharedNans makes one object for all its holders before the op.
void RefuseSharedNans(Tracer& t, const Ref& value);
void BoxSharedNans(Tracer& t);

}  // namespace seamjit::exec::specialize
