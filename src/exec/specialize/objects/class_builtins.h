// The builtins that ask about classes or make instances: isinstance, type, super and the methods of
// `object`.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddClassBuiltins(LoweringTable& table);

}  // namespace seamjit::exec::specialize
