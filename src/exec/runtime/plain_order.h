// Compares numbers, strings, and tuples and lists of those, where that runs no Python and cannot
// warn.
#pragma once

#include <cstdint>
#include <span>

#include "interp/layout/object_layout.h"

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

// Of two doubles or two small ints. Otherwise kUnknown.
[[gnu::always_inline]] inline Order OrderOfCommonNumbers(PyObject* a, PyObject* b) {
  if (IsPlainDouble(a) && IsPlainDouble(b)) {
    return OrderOfNumbers(PyFloat_AS_DOUBLE(a), PyFloat_AS_DOUBLE(b));
  }
  if (!PyLong_CheckExact(a) || !PyLong_CheckExact(b)) return Order::kUnknown;
  const std::optional<int64_t> x = interp::OneDigitValue(a);
  const std::optional<int64_t> y = interp::OneDigitValue(b);
  return x && y ? OrderOfNumbers(*x, *y) : Order::kUnknown;
}

Order OrderOfAny(PyObject* a, PyObject* b, int depth = 0);

// What `<`, `==` and `>` would say. It is kUnknown where CPython must be asked.
[[gnu::always_inline]] inline Order OrderOf(PyObject* a, PyObject* b) {
  // The first items of a queue's entries nearly always decide.
  const bool are_entries =
      PyTuple_CheckExact(a) && PyTuple_CheckExact(b) && Py_SIZE(a) != 0 && Py_SIZE(b) != 0;
  const Order order = are_entries
                          ? OrderOfCommonNumbers(PyTuple_GET_ITEM(a, 0), PyTuple_GET_ITEM(b, 0))
                          : OrderOfCommonNumbers(a, b);
  return order == Order::kLess || order == Order::kGreater ? order : OrderOfAny(a, b);
}

// As a container's search asks it, identity first: kEqual, kUnknown, or anything else for no.
Order EqualityOf(PyObject* a, PyObject* b, int depth = 0);

// Whether CPython can compare any two of them quietly.
bool AreAllComparable(std::span<PyObject* const> items);

}  // namespace seamjit::exec
