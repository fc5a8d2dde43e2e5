// NumPy's functions that copy or combine segments of an array: roll, pad, tile, repeat, diff,
// cross.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddArraySegments(LoweringTable& table);

}  // namespace seamjit::exec::specialize
