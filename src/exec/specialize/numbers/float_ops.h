// Float arithmetic, bit for bit as CPython and NumPy do it. Whatever would raise or warn exits.
#pragma once

#include "exec/specialize/numbers/scalar_ops.h"

namespace seamjit::exec::specialize {

Id FloatBinary(Tracer& t, const std::string& op, Id a, Id b, Rules rules);

// Exits, now or before the next effect, unless `result` is finite, or is what it is only because an
// operand was not. `survivors` are operands that leave the result not finite if they are not.
void ExpectFinite(Tracer& t, Id result, Id a, Id b, const Ids& survivors = {});
// Exits, now or before the next effect, unless it is finite, whatever the operands were.
void RequireFinite(Tracer& t, Id result, const Ids& survivors = {});

// // or % by a divisor that is not zero.
Id FloatFloorDivision(Tracer& t, const std::string& op, Id a, Id b);
Id Power(Tracer& t, Id base, Id exponent);

// Whether the user asked for fastmath, which also gives up NumPy's warnings about scalars.
bool AllowsInexact(Tracer& t);
// A call of libm's function, or in a vectorised loop of libmvec's.
Id InexactMath(Tracer& t, const std::string& name, Ids operands);

}  // namespace seamjit::exec::specialize
