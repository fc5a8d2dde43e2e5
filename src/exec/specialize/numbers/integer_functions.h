// Functions and methods of Python's ints.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// pow() with three arguments, each a Python int.
Ref ModularPower(Tracer& t, const Refs& values);
void AddIntegerFunctions(LoweringTable& table);

}  // namespace seamjit::exec::specialize
