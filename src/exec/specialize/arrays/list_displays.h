// Lists that are written out only to be handed to NumPy, as in `np.stack([a, b])` or `a[[1, 0]]`.
// They need no object, and their items stay unboxed.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The current op is a list display. Null unless NumPy is all that will see it.
Ref ListDisplay(Tracer& t, Id display);
// The items of a tuple, or of such a list.
std::optional<Refs> SequenceArgument(const Ref& value);

// The generic op that uses the value, if there is exactly one use.
Id SoleUser(const Unit& unit, Id value);
bool IsDisplay(const ir::Op& op);

}  // namespace seamjit::exec::specialize
