// Complex arithmetic, by the formulas of CPython and of NumPy's scalars.
#pragma once

#include "exec/specialize/numbers/scalar_ops.h"

namespace seamjit::exec::specialize {

Ref ComplexBinary(Tracer& t, const std::string& op, const Value& a, const Value& b, Kind kind,
                  Rules rules);
Ref ComplexAbs(Tracer& t, const Value& a);

}  // namespace seamjit::exec::specialize
