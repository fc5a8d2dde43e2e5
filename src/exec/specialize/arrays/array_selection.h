// Indexing with arrays of integers or bools, and the functions that do the like.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

bool HasArrayIndex(const Ref& index);
// These take an array in memory and such an index, and give null where NumPy must do the op.
Ref ItemsAt(Tracer& t, const Ref& array, const Ref& index);
Ref SetItemsAt(Tracer& t, const Ref& array, const Ref& index, const Ref& values);

void AddArraySelection(LoweringTable& table);

}  // namespace seamjit::exec::specialize
