// `@`, np.dot, np.einsum and their like. These give null where NumPy must do the work.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

Ref MatMul(Tracer& t, const Ref& a, const Ref& b);
// `a @= b`.
Ref MatMulInPlace(Tracer& t, const Ref& a, const Ref& b);

void AddProducts(LoweringTable& table);

}  // namespace seamjit::exec::specialize
