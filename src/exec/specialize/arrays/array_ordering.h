// Sorting, searching what is sorted, and quantiles.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddArrayOrdering(LoweringTable& table);

}  // namespace seamjit::exec::specialize
