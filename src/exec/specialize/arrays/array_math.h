// Elementwise operations on arrays. A result stays pending, as an expression, until something needs
// its memory. Unless they say otherwise, these give null where NumPy must do the work.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

inline bool IsBinaryOperator(Opcode code) {
  return code == Opcode::kPyBinary || code == Opcode::kPyCompare || code == Opcode::kPyInPlace;
}

// An operator with an array among the current operands.
Ref ArrayOperator(Tracer& t, const ir::Op& op);
// A ufunc with an array among its arguments, and perhaps `out`.
Ref CallUfuncOnArrays(Tracer& t, PyUFuncObject* ufunc, const Arguments& arguments);

// NumPy's ufunc of that name, on arrays and scalars of which one at least is an array.
Ref Apply(Tracer& t, const std::string& ufunc, const Refs& operands);
// The same for the steps of a larger function, which cannot go on without it: throws NoNativeForm.
Ref MustApply(Tracer& t, const std::string& ufunc, const Refs& operands);
// An operation of element_text.h, on operands that already have the dtypes that it takes.
Ref Elementwise(Tracer& t, const std::string& operation, Kind dtype, Refs operands);
// An array or scalar as `dtype`, by NumPy's unsafe cast. The same value if it has that dtype.
Ref CastTo(Tracer& t, const Ref& value, Kind dtype);
Ref Where(Tracer& t, const Ref& condition, const Ref& a, const Ref& b);
// A new array with the same elements and the same order of axes in memory.
Ref PendingCopy(Tracer& t, const Ref& array);
// `array`, as long as `condition` holds for every element. Otherwise NumPy does the op.
Ref Require(Tracer& t, const Ref& array, const Ref& condition);

// The shape that the operands broadcast to. Exits unless their lengths agree.
Ids Broadcast(Tracer& t, const Refs& operands);
// The paces that NumPy gives a result of that rank, or nothing if an operand's are not known.
std::optional<std::vector<int>> ResultPaces(const Refs& operands, int rank);

void AddArrayMath(LoweringTable& table);

}  // namespace seamjit::exec::specialize
