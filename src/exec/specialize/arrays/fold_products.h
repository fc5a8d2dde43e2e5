// Folds `np.array(<literal>) @ np.array(<literal>)`, and the same with np.dot.
//
// Only the product sees the two arrays, and only np.array sees the lists, so constants can stand
// for them. An array that the program does get is copied from its constant on every run.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The result of the current op if it is a list, an array or the product in such an expression.
Ref FoldProductPart(Tracer& t, ir::ValueId current);

}  // namespace seamjit::exec::specialize
