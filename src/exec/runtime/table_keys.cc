#include "exec/runtime/table_keys.h"

#include <optional>

#include "interp/harmless/exact_types.h"
#include "interp/kinds.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

constexpr int kMaxKeyDepth = 16;

KeyMatch MatchIf(bool are_equal) { return are_equal ? KeyMatch::kYes : KeyMatch::kNo; }

std::optional<int64_t> IntegerInKey(PyObject* key) {
  if (interp::harmless::IsPythonInteger(key)) {
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(key, &overflow);
    return overflow == 0 ? std::optional(value) : std::nullopt;
  }
  const auto payload = [&]<typename Integer>(Integer value) -> int64_t {
    std::memcpy(&value, reinterpret_cast<char*>(key) + interp::offsets::kNumber, sizeof(value));
    return value;
  };
  if (Py_IS_TYPE(key, &PyInt64ArrType_Type)) return payload(int64_t{});
  switch (interp::KindOf(key)) {
    case interp::kInt32:
      return payload(int32_t{});
    case interp::kInt16:
      return payload(int16_t{});
    case interp::kInt8:
      return payload(int8_t{});
    case interp::kUint32:
      return payload(uint32_t{});
    case interp::kUint16:
      return payload(uint16_t{});
    case interp::kUint8:
    case interp::kNpBool:
      return payload(uint8_t{});
    default:
      return std::nullopt;
  }
}

bool IsDoubleKey(PyObject* key) {
  return PyFloat_CheckExact(key) || interp::harmless::IsFloat64(key);
}

auto ItemKeys(PyObject* tuple, int depth) {
  return [=](Py_ssize_t i) { return ObjectKey{PyTuple_GET_ITEM(tuple, i), depth + 1}; };
}

}  // namespace

Py_hash_t HashOfAnyKey(PyObject* key, int depth) {
  const hashfunc hash = Py_TYPE(key)->tp_hash;
  if (PyUnicode_CheckExact(key) || PyLong_CheckExact(key)) return hash(key);
  if (PyTuple_Check(key) && hash == PyTuple_Type.tp_hash) {
    return depth < kMaxKeyDepth ? HashOfItems(PyTuple_GET_SIZE(key), ItemKeys(key, depth))
                                : kUnknownHash;
  }
  const bool is_plain = hash == PyBaseObject_Type.tp_hash || PyBytes_CheckExact(key) ||
                        PyFrozenSet_CheckExact(key) || interp::KindOf(key) != interp::kOtherKind;
  return is_plain ? PyObject_Hash(key) : kUnknownHash;
}

KeyMatch MatchAnyKeyToInteger(PyObject* stored, int64_t key) {
  if (const std::optional<int64_t> integer = IntegerInKey(stored)) return MatchIf(*integer == key);
  // Python and NumPy differ on a float and an integer that are merely close.
  constexpr int64_t kExactLimit = int64_t{1} << 53;
  const bool is_equal = IsDoubleKey(stored) && key > -kExactLimit && key < kExactLimit &&
                        PyFloat_AS_DOUBLE(stored) == static_cast<double>(key);
  return is_equal ? KeyMatch::kYes : KeyMatch::kUnknown;
}

KeyMatch MatchAnyKeys(PyObject* stored, PyObject* key, int depth) {
  if (ComparesAsTuple(key)) return MatchItems(stored, PyTuple_GET_SIZE(key), ItemKeys(key, depth));
  if (IsDoubleKey(key) && IsDoubleKey(stored)) {
    return MatchIf(PyFloat_AS_DOUBLE(stored) == PyFloat_AS_DOUBLE(key));
  }
  if (const auto integer = IntegerInKey(key)) return MatchAnyKeyToInteger(stored, *integer);
  if (const auto integer = IntegerInKey(stored)) return MatchAnyKeyToInteger(key, *integer);
  if (!Py_IS_TYPE(stored, Py_TYPE(key)) || (!PyLong_CheckExact(key) && !PyBytes_CheckExact(key))) {
    return KeyMatch::kUnknown;
  }
  return MatchIf(Steal(Py_TYPE(key)->tp_richcompare(stored, key, Py_EQ)).ptr() == Py_True);
}

}  // namespace seamjit::exec
