// The native forms of Python's builtins on numbers and arrays, of NumPy's scalar types and of
// clocks.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddBuiltins(LoweringTable& table);

}  // namespace seamjit::exec::specialize
