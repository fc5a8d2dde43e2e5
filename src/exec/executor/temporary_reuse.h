// NumPy does `temporary + other` in place if the temporary is large, so the result keeps its memory
// order. It only does so when CPython's own loop is the caller, so here it is done for it.
#pragma once

#include "exec/program.h"

namespace seamjit::exec {

// Whether the operator would reuse that operand, if it were a large array that nothing else held.
bool MayReuseOperand(const Unit& unit, const Step& step, size_t operand);

// The operand that NumPy would reuse, or kNone.
int ReusedOperand(const Unit& unit, const Step& step, interp::Operands operands);
// Does the op in place on that operand, under the user's frame.
PyObject* RunInPlace(Unit& unit, const Step& step, interp::Operands operands, int reused);

}  // namespace seamjit::exec
