// New arrays whose elements follow from their indices: ranges, identities and triangles.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddArrayPatterns(LoweringTable& table);

}  // namespace seamjit::exec::specialize
