// Between Python's ints and 128-bit ones, by way of the digits that object_layout.h describes.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <span>

#include "interp/kinds.h"
#include "interp/layout/object_layout.h"

namespace seamjit::interp {

using Uint128 = unsigned __int128;

inline Uint128 MagnitudeOf(Int128 number) {
  return number < 0 ? -static_cast<Uint128>(number) : static_cast<Uint128>(number);
}

struct LongDigits {
  explicit LongDigits(PyObject* integer) {
    const char* bytes = reinterpret_cast<const char*>(integer);
    const int64_t header = *reinterpret_cast<const int64_t*>(bytes + offsets::kIntHeader);
    is_negative = kIntHeaderIsTagged ? (header & 2) != 0 : header < 0;
    digits = {reinterpret_cast<const digit*>(bytes + offsets::kIntDigits),
              static_cast<size_t>(kIntHeaderIsTagged ? header >> 3 : std::abs(header))};
  }

  // In two's complement.
  [[nodiscard]] Uint128 LowBits() const {
    Uint128 bits = 0;
    for (size_t i = std::min<size_t>(digits.size(), (128 / PyLong_SHIFT) + 1); i-- > 0;) {
      bits = bits << PyLong_SHIFT | digits[i];
    }
    return is_negative ? -bits : bits;
  }

  std::span<const digit> digits;  // The least comes first.
  bool is_negative;
};

// A new reference, or null with an exception set.
inline PyObject* NewLong(Uint128 bits, bool is_signed) {
  if (bits >> 64U == 0) return PyLong_FromUnsignedLongLong(static_cast<uint64_t>(bits));
  return _PyLong_FromByteArray(reinterpret_cast<const unsigned char*>(&bits), sizeof(bits),
                               /*little_endian=*/1, is_signed ? 1 : 0);
}

}  // namespace seamjit::interp
