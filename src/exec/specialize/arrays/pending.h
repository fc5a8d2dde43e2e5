// Arrays that are not computed yet, and when they come to be. Expressions that share a part are
// computed together, in one fused loop with several outputs.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// An operand that is broadcast, or that would make the loop too large, is computed first.
Ref MakePending(Tracer& t, const std::string& operation, Kind dtype, const Ids& shape,
                const std::vector<int>& paces, Refs operands);
// Notes that NumPy would not give this op's steps their own names in a warning. Passes null along.
Ref WarnsUnderAnotherName(Tracer& t, const Ref& value);
// The array that a pending one has become, if it has. Otherwise the value itself.
Ref Resolved(const Tracer& t, const Ref& value);
// Computes an operand first if it is pending, and has fewer elements than `shape`.
Ref ReadyForShape(Tracer& t, const Ref& operand, const Ids& shape);

// The array in memory, which from then on replaces a pending one. Any other value stays as it is.
Ref Evaluate(Tracer& t, const Ref& array);
// All that the state holds, and all that nothing has used, since those may still have to warn.
void EvaluatePendingArrays(Tracer& t);

// Combines elements along the axes in the mask `axes` by the ufunc `reduction`, which is add,
// multiply, minimum or maximum. Gives a scalar if no axis is left. The operand is not bool.
Ref Reduce(Tracer& t, const std::string& reduction, const Ref& operand, unsigned axes,
           bool keep_axes);
// Computes into an array to whose shape `source` broadcasts. The caller notes any effect.
void Compute(Tracer& t, const Value& target, const Ref& source, bool is_visible);
// A new array from NumPy's own loop. The operands have its dtypes.
Ref RunUfuncLoop(Tracer& t, PyUFuncObject* ufunc, int loop, Kind dtype, Refs operands);

}  // namespace seamjit::exec::specialize
