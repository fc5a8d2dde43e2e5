// math.hypot and math.dist.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddNorms(LoweringTable& table);

}  // namespace seamjit::exec::specialize
