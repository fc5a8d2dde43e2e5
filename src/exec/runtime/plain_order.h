// Compares numbers, strings, and tuples and lists of those, where that runs no Python and cannot
// warn.
#pragma once

#include <cstdint>
#include <span>

#include "interp/python.h"

namespace seamjit::exec {

enum class Order : uint8_t { kLess, kEqual, kGreater, kUnordered, kUnknown };

template <typename Number>
Order OrderOfNumbers(Number a, Number b) {
  if (a < b) return Order::kLess;
  if (a > b) return Order::kGreater;
  return a == b ? Order::kEqual : Order::kUnordered;
}

inline bool IsPlainDouble(PyObject* object) {
  return PyFloat_CheckExact(object) || Py_IS_TYPE(object, &PyDoubleArrType_Type);
}

Order OrderOfAny(PyObject* a, PyObject* b, int depth = 0);

// What `<`, `==` and `>` would say. It is kUnknown where CPython must be asked.
inline Order OrderOf(PyObject* a, PyObject* b) {
  if (IsPlainDouble(a) && IsPlainDouble(b)) {
    return OrderOfNumbers(PyFloat_AS_DOUBLE(a), PyFloat_AS_DOUBLE(b));
  }
  return OrderOfAny(a, b);
}

// As a container's search asks it, identity first: kEqual, kUnknown, or anything else for no.
Order EqualityOf(PyObject* a, PyObject* b, int depth = 0);

// Whether CPython can compare any two of them quietly.
bool AreAllComparable(std::span<PyObject* const> items);

}  // namespace seamjit::exec
