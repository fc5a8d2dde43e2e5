// The math module.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddMathFunctions(LoweringTable& table);
// One that CPython implements itself, and that is therefore called.
Ref CallOtherMathFunction(Tracer& t, const Arguments& arguments);

// A float, rounded by the intrinsic `rounding` or else truncated, or one of `integers` as it is.
Ref ToPythonInt(Tracer& t, const Ref& number, const char* rounding, Kinds integers);
// `name` is isnan, isinf or isfinite.
Id Classify(Tracer& t, const std::string& name, Id real);

}  // namespace seamjit::exec::specialize
