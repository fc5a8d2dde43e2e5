// Exact strs. One character that was taken from a string is held as its code, with no object.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

bool IsString(const Value& value);
Id StringLength(Tracer& t, const Value& string);
// The index is in range.
Ref CharacterAt(Tracer& t, const Ref& string, Id index);
Id BoxCharacter(Tracer& t, const Value& character);

// The current op, if it is an operator, a slice or a membership test of strings. Otherwise null.
Ref StringOp(Tracer& t, const ir::Op& op);
void AddStringFunctions(LoweringTable& table);

}  // namespace seamjit::exec::specialize
