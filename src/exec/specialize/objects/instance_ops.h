// Operators, subscripts, tests and calls whose meaning the class of an operand decides.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Inlines the method that the current op comes down to. Nothing if there is none; a null result if
// no path returns from it.
std::optional<Ref> InlineOverload(Tracer& t, const Step& step);

// What an instance inherits from `object`, `tuple` or `int`. Null where CPython must do the op.
Ref InheritedOp(Tracer& t, const ir::Op& op);

}  // namespace seamjit::exec::specialize
