// New arrays that are made of several arrays or scalars. Pending ones are computed into place.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddArrayJoining(LoweringTable& table);

}  // namespace seamjit::exec::specialize
