#include "exec/runtime/number_theory.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "interp/layout/long_digits.h"

namespace seamjit::exec {
namespace {

using interp::Int128;
using interp::Uint128;

uint64_t UpperLimb(Uint128 number) { return static_cast<uint64_t>(number >> 64U); }
uint64_t LowerLimb(Uint128 number) { return static_cast<uint64_t>(number); }

Uint128 Residue(Int128 number, Int128 modulus) {
  if (number >= 0 && number < modulus) return number;
  const Int128 remainder = number % modulus;
  return remainder < 0 ? remainder + modulus : remainder;
}

// (upper * 2**64 + limb) % modulus, where upper < modulus and the modulus has its top bit set.
// This is one step of Knuth's algorithm D, whose estimate is exact for a divisor of two limbs.
Uint128 ReduceLimb(Uint128 upper, uint64_t limb, Uint128 modulus) {
  const uint64_t leading = UpperLimb(modulus);
  Uint128 quotient = UpperLimb(upper) == leading ? UINT64_MAX : upper / leading;
  Uint128 rest = upper - (quotient * leading);
  while (UpperLimb(rest) == 0 && quotient * LowerLimb(modulus) > (rest << 64U | limb)) {
    --quotient;
    rest += leading;
  }
  return (upper << 64U | limb) - (quotient * modulus);
}

Uint128 MultiplyResidues(Uint128 a, Uint128 b, Uint128 modulus) {
  if (UpperLimb(modulus) == 0) return Uint128{LowerLimb(a)} * LowerLimb(b) % LowerLimb(modulus);
  const int shift = std::countl_zero(UpperLimb(modulus));
  a <<= shift;
  modulus <<= shift;
  const Uint128 low = Uint128{LowerLimb(a)} * LowerLimb(b);
  const Uint128 left = (Uint128{UpperLimb(a)} * LowerLimb(b)) + UpperLimb(low);
  const Uint128 middle = (Uint128{LowerLimb(a)} * UpperLimb(b)) + LowerLimb(left);
  const Uint128 high = (Uint128{UpperLimb(a)} * UpperLimb(b)) + UpperLimb(left) + UpperLimb(middle);
  return ReduceLimb(ReduceLimb(high, LowerLimb(middle), modulus), LowerLimb(low), modulus) >> shift;
}

}  // namespace

Int128 ProductModulo(Int128 a, Int128 b, Int128 modulus) {
  if (modulus <= 0) return -1;
  return static_cast<Int128>(MultiplyResidues(Residue(a, modulus), Residue(b, modulus), modulus));
}

Int128 PowerModulo(Int128 base, Int128 exponent, Int128 modulus) {
  if (modulus <= 0 || exponent < 0) return -1;
  Uint128 square = Residue(base, modulus);
  Uint128 result = Residue(1, modulus);
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = MultiplyResidues(result, square, modulus);
    if (exponent > 1) square = MultiplyResidues(square, square, modulus);
  }
  return static_cast<Int128>(result);
}

Int128 GreatestCommonDivisor(Int128 a, Int128 b) {
  Uint128 x = interp::MagnitudeOf(a);
  Uint128 y = interp::MagnitudeOf(b);
  while (UpperLimb(x | y) != 0) {
    if (y == 0) return static_cast<Int128>(x);
    x = std::exchange(y, x % y);
  }
  return std::gcd(LowerLimb(x), LowerLimb(y));
}

Int128 IntegerSquareRoot(Int128 number) {
  if (number <= 0) return number;
  const auto whole = static_cast<Uint128>(number);
  if (whole < uint64_t{1} << 52U)
    return static_cast<int64_t>(std::sqrt(static_cast<double>(LowerLimb(whole))));
  // One step of Newton's method lands on the root, or just above it.
  Uint128 root = static_cast<uint64_t>(std::sqrt(static_cast<double>(whole)));
  root = (root + (whole / root)) / 2;
  while (root * root > whole) --root;
  return static_cast<Int128>(root);
}

}  // namespace seamjit::exec
