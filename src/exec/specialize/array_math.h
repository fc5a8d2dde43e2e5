// Whole-array arithmetic and assignment. A result stays pending, as an expression, until something
// needs its memory, so a short one that is unpacked or stored is never allocated.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// An operator with an array among the current operands. Null where NumPy must do it.
Ref ArrayOperator(Tracer& t, const ir::Op& op);
Ref PendingCopy(Tracer& t, const Ref& array);

// The array in memory, which from then on replaces a pending one.
Ref Evaluate(Tracer& t, Ref array);
void EvaluatePendingArrays(Tracer& t);
// The elements of a pending vector of that length.
Refs PendingElements(Tracer& t, const Ref& vector, int64_t count);

// `target[...] = source`. False where NumPy must do it.
bool Assign(Tracer& t, const Value& target, Ref source);
// Writes to an array that nothing else can see yet. `element` is of its dtype.
void Fill(Tracer& t, const Value& target, const Value& element);
void Copy(Tracer& t, const Value& target, const Value& source);

}  // namespace seamjit::exec::specialize
