// Functions of 128-bit integers for machine code. They read no memory and need no GIL. Each gives a
// negative number where CPython must do the work.
#pragma once

#include "interp/kinds.h"

namespace seamjit::exec {

// a * b % modulus, and pow(base, exponent, modulus), for a positive modulus.
interp::Int128 ProductModulo(interp::Int128 a, interp::Int128 b, interp::Int128 modulus);
interp::Int128 PowerModulo(interp::Int128 base, interp::Int128 exponent, interp::Int128 modulus);
interp::Int128 GreatestCommonDivisor(interp::Int128 a, interp::Int128 b);
interp::Int128 IntegerSquareRoot(interp::Int128 number);

}  // namespace seamjit::exec
