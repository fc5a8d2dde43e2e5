// NumPy's reductions, as functions and as methods, each fused with the expression that it consumes.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// The mask of axes that an `axis` argument names, which is all of them if it is absent or None.
// Nothing unless it is valid. One that is not a constant is taken to be what it first was.
std::optional<unsigned> AxesArgument(Tracer& t, const Ref& axis, int rank);
// Nothing unless it is a known bool, or absent.
std::optional<bool> FlagArgument(Tracer& t, const Ref& flag);

void AddReductions(LoweringTable& table);

}  // namespace seamjit::exec::specialize
