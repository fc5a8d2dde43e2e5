// How CPython lays out a str.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "interp/python.h"

namespace seamjit::interp {

namespace offsets {
constexpr int64_t kStringLength = offsetof(PyASCIIObject, length);
constexpr int64_t kStringState = offsetof(PyASCIIObject, state);
// Where the characters of a compact string start.
constexpr int64_t kAsciiData = sizeof(PyASCIIObject);
constexpr int64_t kOtherStringData = sizeof(PyCompactUnicodeObject);
}  // namespace offsets

// The 32 bits at kStringState that stand for these fields. `width` is in bytes a character.
inline int64_t StringStateBits(unsigned width, bool is_compact, bool is_ascii) {
  PyASCIIObject header;
  std::memset(&header, 0, sizeof(header));
  header.state.kind = width;
  header.state.compact = is_compact ? 1 : 0;
  header.state.ascii = is_ascii ? 1 : 0;
  uint32_t bits = 0;
  std::memcpy(&bits, &header.state, sizeof(bits));
  return bits;
}

// Before 3.12, a string from the wchar_t API has no width, length or data until CPython reads it.
constexpr bool kStringsMayBeUnready = PY_VERSION_HEX < 0x030C0000;
inline bool IsReadyString(PyObject* string) {
  return !kStringsMayBeUnready || reinterpret_cast<PyASCIIObject*>(string)->state.kind != 0;
}

// -1 until the string has been hashed.
inline Py_hash_t CachedHashOf(PyObject* string) {
  return reinterpret_cast<PyASCIIObject*>(string)->hash;
}

// CPython has one object for each character below this, and indexing always gives that one.
constexpr int kSharedCharacters = 256;
// A tuple of them, hashed already. Borrowed.
inline PyObject* SharedCharacters() {
  static PyObject* const characters = [] {
    py::tuple all(kSharedCharacters);
    for (int code = 0; code < kSharedCharacters; ++code) {
      all[code] = Steal(PyUnicode_FromOrdinal(code));
      py::hash(all[code]);
    }
    return all.release().ptr();
  }();
  return characters;
}

// Strings of ASCII have a type of iterator to themselves.
inline bool IsStringIterator(PyObject* object) {
  static const PyTypeObject* const of_ascii = Py_TYPE(py::iter(py::str("a")).ptr());
  return Py_TYPE(object) == of_ascii || Py_IS_TYPE(object, &PyUnicodeIter_Type);
}

}  // namespace seamjit::interp
