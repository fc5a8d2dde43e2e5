// The scalars that machine code holds unboxed, and the dtypes of its arrays.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "interp/python.h"

namespace seamjit::interp {

enum Kind : uint8_t {
  kBool,
  kInt,      // A Python int that fits 64 bits.
  kWideInt,  // One that fits 128.
  kFloat,
  kComplex,
  kNpBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  kNoneKind,
  kUnboundKind,
  // Each stands for one float object that is a NaN, such as np.nan. It never comes without kFloat.
  kFirstNamedNan,
  kLastNamedNan = kFirstNamedNan + 7,
  kOtherKind,
};

using Kinds = uint32_t;  // A set.
using Int128 = __int128;

constexpr Kinds Only(Kind kind) { return 1U << kind; }
constexpr Kinds Between(Kind first, Kind last) { return (Only(last) << 1U) - Only(first); }
constexpr Kinds kNumbers = Between(kBool, kComplex128);
constexpr Kinds kNumPyKinds = Between(kNpBool, kComplex128);
constexpr Kinds kBools = Only(kBool) | Only(kNpBool);
constexpr Kinds kPythonInts = Between(kBool, kWideInt);
constexpr Kinds kIntegers = kPythonInts | Between(kNpBool, kUint64);  // Bools included.
constexpr Kinds kUnsigned = Between(kUint8, kUint64);
constexpr Kinds kFloats = Only(kFloat) | Only(kFloat32) | Only(kFloat64);
constexpr Kinds kComplexes = Only(kComplex) | Only(kComplex64) | Only(kComplex128);
constexpr Kinds kSingles = Only(kFloat32) | Only(kComplex64);
constexpr Kinds kInexactKinds = kFloats | kComplexes;
constexpr Kinds kNamedNans = Between(kFirstNamedNan, kLastNamedNan);

constexpr bool In(Kind kind, Kinds kinds) { return (Only(kind) & kinds) != 0; }
constexpr bool Within(Kinds kinds, Kinds allowed) { return (kinds & ~allowed) == 0; }
// std::has_single_bit would call the library, for want of a popcount instruction.
constexpr bool IsSingle(Kinds kinds) { return kinds != 0 && (kinds & (kinds - 1)) == 0; }
constexpr Kind FirstOf(Kinds kinds) { return static_cast<Kind>(std::countr_zero(kinds)); }
// A wide int stands for every Python int that fits it.
constexpr Kinds Unite(Kinds a, Kinds b) {
  return In(kWideInt, a | b) ? (a | b) & ~Only(kInt) : a | b;
}
std::vector<Kind> Members(Kinds kinds);

struct KindInfo {
  const char* name;
  int type_number;      // NumPy's. For a Python number, that of the dtype it defaults to.
  int size;             // In bytes.
  const char* element;  // The IR's name for it in memory; for a complex number, for each half.
  PyTypeObject* type = nullptr;
  PyObject* dtype = nullptr;
};

void LoadKinds();
const KindInfo& InfoOf(Kind kind);
Kind KindOf(PyObject* object);
// kInt for `int`, whatever the size of an instance may be.
Kind KindOfClass(const void* type);
// kOtherKind unless the dtype is a plain one in this machine's byte order.
Kind KindOfDtype(PyArray_Descr* dtype);
Kind NumPyKindOf(Kind kind);
constexpr Kind RealKindOf(Kind complex) {
  if (complex == kComplex) return kFloat;
  return complex == kComplex64 ? kFloat32 : kFloat64;
}
// The type of an arithmetic result. Between Python and NumPy, Python's numbers are weak.
Kind Promote(Kind a, Kind b);
Int128 MinOf(Kind integer);
Int128 MaxOf(Kind integer);

}  // namespace seamjit::interp
