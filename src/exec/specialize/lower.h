// Gives one generic op its native form, or hands it to CPython from machine code.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The op's operands are the state's. Gives its result (any value if it has none), or null if this
// path ends here.
Ref LowerOp(Tracer& t, const Step& step);

// Null unless it is a number or a built-in container.
Ref Truth(Tracer& t, const Value& value);
// Whether the two operands are one object.
Ref Identity(Tracer& t);
// Returns the state's only operand from the graph.
void LowerReturn(Tracer& t);

// Thrown by a native form that finds, half built, that it cannot go on.
struct NoNativeForm : std::exception {};
// For a step that the rest of a native form cannot do without.
inline Ref Must(Ref value) {
  if (!value) throw NoNativeForm();
  return value;
}
// Ends a round early, because the knowledge has changed.
struct Restart : std::exception {};

}  // namespace seamjit::exec::specialize
