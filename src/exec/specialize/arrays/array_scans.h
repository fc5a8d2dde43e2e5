// Running totals, and the places of extremes.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddArrayScans(LoweringTable& table);

}  // namespace seamjit::exec::specialize
