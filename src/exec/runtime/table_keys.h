// Hashes and compares the keys of dicts and sets as CPython does, with no object for the key that
// is sought, and without ever reaching user code.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

#include "interp/layout/string_layout.h"
#include "interp/layout/table_layout.h"

namespace seamjit::exec {

// No object has this hash. Here it means that only CPython can work it out.
constexpr Py_hash_t kUnknownHash = -1;
enum class KeyMatch : uint8_t { kNo, kYes, kUnknown };

// Those cases that are not inline below.
Py_hash_t HashOfAnyKey(PyObject* key, int depth);
KeyMatch MatchAnyKeys(PyObject* stored, PyObject* key, int depth);
KeyMatch MatchAnyKeyToInteger(PyObject* stored, int64_t key);

inline bool AreEqualStrings(PyObject* a, PyObject* b) {
  const Py_ssize_t length = PyUnicode_GET_LENGTH(a);
  const int width = PyUnicode_KIND(a);
  if (length != PyUnicode_GET_LENGTH(b) || width != static_cast<int>(PyUnicode_KIND(b)))
    return false;
  const auto* left = static_cast<const char*>(PyUnicode_DATA(a));
  const auto* right = static_cast<const char*>(PyUnicode_DATA(b));
  return *left == *right && std::memcmp(left, right, length * width) == 0;
}

struct IntegerKey {
  [[nodiscard]] Py_hash_t Hash() const {
    constexpr int64_t kModulus = (int64_t{1} << 61) - 1;
    const int64_t hash = value > -kModulus && value < kModulus ? value : value % kModulus;
    return hash == -1 ? -2 : hash;
  }
  [[nodiscard]] bool IsPlainly(PyObject* stored) const {
    if (PyLong_CheckExact(stored)) return interp::IsOneDigit(stored, value);
    return Py_IS_TYPE(stored, &PyInt64ArrType_Type) && PyArrayScalar_VAL(stored, Int64) == value;
  }
  [[nodiscard]] KeyMatch Match(PyObject* stored) const {
    return IsPlainly(stored) ? KeyMatch::kYes : MatchAnyKeyToInteger(stored, value);
  }

  int64_t value;
};

struct ObjectKey {
  [[nodiscard]] Py_hash_t Hash() const {
    const bool is_hashed = PyUnicode_CheckExact(object) && interp::CachedHashOf(object) != -1;
    return is_hashed ? interp::CachedHashOf(object) : HashOfAnyKey(object, depth);
  }
  [[nodiscard]] bool IsPlainly(PyObject* stored) const { return stored == object; }
  [[nodiscard]] KeyMatch Match(PyObject* stored) const {
    if (IsPlainly(stored)) return KeyMatch::kYes;
    if (!PyUnicode_CheckExact(object)) return MatchAnyKeys(stored, object, depth);
    if (!PyUnicode_CheckExact(stored)) return KeyMatch::kUnknown;
    return AreEqualStrings(stored, object) ? KeyMatch::kYes : KeyMatch::kNo;
  }

  PyObject* object;
  int depth = 0;  // Of tuples around it.
};

// Subclasses count, such as named tuples, unless they compare in their own way.
inline bool ComparesAsTuple(PyObject* object) {
  return PyTuple_Check(object) && Py_TYPE(object)->tp_richcompare == PyTuple_Type.tp_richcompare;
}

// Both take the items of a tuple as a function from an index to a key.
template <typename Items>
Py_hash_t HashOfItems(Py_ssize_t count, const Items& item) {
  constexpr uint64_t kPrime1 = 11400714785074694791ULL;
  constexpr uint64_t kPrime2 = 14029467366897019727ULL;
  constexpr uint64_t kPrime5 = 2870177450012600261ULL;
  uint64_t hash = kPrime5;
  for (Py_ssize_t i = 0; i < count; ++i) {
    const Py_hash_t lane = item(i).Hash();
    if (lane == kUnknownHash) return kUnknownHash;
    hash = std::rotl(hash + (static_cast<uint64_t>(lane) * kPrime2), 31) * kPrime1;
  }
  hash += static_cast<uint64_t>(count) ^ (kPrime5 ^ 3527539U);
  return hash == UINT64_MAX ? 1546275796 : static_cast<Py_hash_t>(hash);
}

template <typename Items>
KeyMatch MatchItems(PyObject* stored, Py_ssize_t count, const Items& item) {
  if (!ComparesAsTuple(stored) || PyTuple_GET_SIZE(stored) != count) return KeyMatch::kUnknown;
  for (Py_ssize_t i = 0; i < count; ++i) {
    const KeyMatch match = item(i).Match(PyTuple_GET_ITEM(stored, i));
    if (match != KeyMatch::kYes) return match;
  }
  return KeyMatch::kYes;
}

struct TupleKey {
  // The integer, unless there is an object.
  struct Item {
    [[nodiscard]] Py_hash_t Hash() const {
      return object != nullptr ? ObjectKey{object}.Hash() : IntegerKey{integer}.Hash();
    }
    [[nodiscard]] KeyMatch Match(PyObject* stored) const {
      return object != nullptr ? ObjectKey{object}.Match(stored)
                               : IntegerKey{integer}.Match(stored);
    }

    int64_t integer;
    PyObject* object;
  };

  [[nodiscard]] Py_hash_t Hash() const {
    return HashOfItems(std::ssize(items), [&](Py_ssize_t i) { return items[i]; });
  }
  [[nodiscard]] KeyMatch Match(PyObject* stored) const {
    return MatchItems(stored, std::ssize(items), [&](Py_ssize_t i) { return items[i]; });
  }

  std::span<const Item> items;
};

}  // namespace seamjit::exec
