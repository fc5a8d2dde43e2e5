#include "exec/runtime/big_integers.h"

#include "exec/runtime/release.h"
#include "interp/layout/long_digits.h"

namespace seamjit::exec {
namespace {

binaryfunc BigIntegerSlot(int64_t symbol) {
  const PyNumberMethods& slots = *PyLong_Type.tp_as_number;
  switch (symbol) {
    case '+':
      return slots.nb_add;
    case '-':
      return slots.nb_subtract;
    case '&':
      return slots.nb_and;
    case '|':
      return slots.nb_or;
    case '^':
      return slots.nb_xor;
    case '<':
      return slots.nb_lshift;
    default:
      return slots.nb_rshift;
  }
}

}  // namespace

int64_t BigIntegerWord(PyObject* integer, int64_t index) {
  return static_cast<int64_t>(interp::LongDigits(integer).LowBits() >> (64 * index));
}

bool IsNatural128(PyObject* integer) {
  return !interp::LongDigits(integer).is_negative && BigIntegerBitLength(integer) <= 128;
}

int64_t BigIntegerBitLength(PyObject* integer) {
  return static_cast<int64_t>(interp::BitLength(integer));
}

int64_t CompareBigIntegers(PyObject* a, PyObject* b) {
  const interp::LongDigits x(a);
  const interp::LongDigits y(b);
  const int64_t sign = x.is_negative ? -1 : 1;
  if (x.is_negative != y.is_negative) return sign;
  if (x.digits.size() != y.digits.size()) return x.digits.size() > y.digits.size() ? sign : -sign;
  for (size_t i = x.digits.size(); i-- > 0;) {
    if (x.digits[i] != y.digits[i]) return x.digits[i] > y.digits[i] ? sign : -sign;
  }
  return 0;
}

int64_t BigIntegerRemainder(PyObject* dividend, int64_t divisor) {
  if (divisor <= 0) return 0;
  const interp::LongDigits number(dividend);
  interp::Uint128 rest = 0;
  for (size_t i = number.digits.size(); i-- > 0;) {
    rest = rest << PyLong_SHIFT | number.digits[i];
    // Two more digits fit beside a remainder.
    if (i % 2 == 0) rest %= static_cast<uint64_t>(divisor);
  }
  const auto remainder = static_cast<int64_t>(rest);
  return number.is_negative && remainder != 0 ? divisor - remainder : remainder;
}

PyObject* NewNatural128(int64_t low, int64_t high) {
  const auto bits = static_cast<interp::Uint128>(high) << 64U | static_cast<uint64_t>(low);
  return OrNoError(interp::NewLong(bits, /*is_signed=*/false));
}

PyObject* CombineBigIntegers(int64_t symbol, PyObject* a, PyObject* b) {
  return OrNoError(BigIntegerSlot(symbol)(a, b));
}

}  // namespace seamjit::exec
