#include "exec/runtime/plain_order.h"

#include <algorithm>
#include <optional>

#include "exec/runtime/table_keys.h"
#include "interp/harmless/exact_types.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

// Deeper than this, a list may well hold itself.
constexpr int kMaxComparedDepth = 8;

bool AreLikeSequences(PyObject* a, PyObject* b) {
  return ComparesAsTuple(a) ? ComparesAsTuple(b) : PyList_CheckExact(a) && PyList_CheckExact(b);
}

std::optional<int64_t> PlainIntegerOf(PyObject* object) {
  if (interp::harmless::IsPythonInteger(object)) {
    if (const auto small = interp::OneDigitValue(object)) return small;
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? std::optional(value) : std::nullopt;
  }
  if (Py_IS_TYPE(object, &PyInt64ArrType_Type)) return PyArrayScalar_VAL(object, Int64);
  if (Py_IS_TYPE(object, &PyInt32ArrType_Type)) return PyArrayScalar_VAL(object, Int32);
  if (Py_IS_TYPE(object, &PyInt16ArrType_Type)) return PyArrayScalar_VAL(object, Int16);
  if (Py_IS_TYPE(object, &PyUInt8ArrType_Type)) return PyArrayScalar_VAL(object, UInt8);
  return std::nullopt;
}

// Only where every conversion that Python or NumPy could make is exact.
std::optional<double> PlainRealOf(PyObject* object) {
  if (IsPlainDouble(object)) return PyFloat_AS_DOUBLE(object);
  constexpr int64_t kLimit = int64_t{1} << 53;
  const std::optional<int64_t> integer = PlainIntegerOf(object);
  if (!integer || *integer < -kLimit || *integer > kLimit) return std::nullopt;
  return static_cast<double>(*integer);
}

Order OrderOfScalars(PyObject* a, PyObject* b) {
  if (const auto x = PlainIntegerOf(a)) {
    if (const auto y = PlainIntegerOf(b)) return OrderOfNumbers(*x, *y);
  }
  if (PyUnicode_CheckExact(a) && PyUnicode_CheckExact(b)) {
    return OrderOfNumbers(PyUnicode_Compare(a, b), 0);
  }
  if (const auto x = PlainRealOf(a)) {
    if (const auto y = PlainRealOf(b)) return OrderOfNumbers(*x, *y);
  }
  if (interp::harmless::IsFloat32(a) && interp::harmless::IsFloat32(b)) {
    return OrderOfNumbers(PyArrayScalar_VAL(a, Float), PyArrayScalar_VAL(b, Float));
  }
  return Order::kUnknown;
}

template <typename CompareItems>
Order OrderOfSequences(PyObject* a, PyObject* b, int depth, const CompareItems& compare) {
  if (depth >= kMaxComparedDepth) return Order::kUnknown;
  PyObject* const* left = PySequence_Fast_ITEMS(a);
  PyObject* const* right = PySequence_Fast_ITEMS(b);
  const Py_ssize_t common = std::min(Py_SIZE(a), Py_SIZE(b));
  for (Py_ssize_t i = 0; i < common; ++i) {
    if (left[i] == right[i]) continue;
    const Order order = compare(left[i], right[i], depth + 1);
    if (order != Order::kEqual) return order;
  }
  return OrderOfNumbers(Py_SIZE(a), Py_SIZE(b));
}

// Of one of these, and another of a different sort, neither equals the other.
bool KnowsOnlyItsOwnSort(PyObject* object) {
  return interp::harmless::IsPythonReal(object) || PyUnicode_CheckExact(object) ||
         object == Py_None || ComparesAsTuple(object) || PyList_CheckExact(object) ||
         Py_TYPE(object)->tp_richcompare == PyBaseObject_Type.tp_richcompare;
}

bool HasShapeOf(PyObject* item, PyObject* model, int depth) {
  if (PyUnicode_CheckExact(model)) return PyUnicode_CheckExact(item);
  if (!AreLikeSequences(item, model)) {
    const auto is_number = [](PyObject* x) { return IsPlainDouble(x) || PlainIntegerOf(x); };
    return is_number(item) && is_number(model);
  }
  if (depth >= kMaxComparedDepth || Py_SIZE(item) != Py_SIZE(model)) return false;
  PyObject* const* parts = PySequence_Fast_ITEMS(item);
  return std::equal(parts, parts + Py_SIZE(item), PySequence_Fast_ITEMS(model),
                    [&](PyObject* a, PyObject* b) { return HasShapeOf(a, b, depth + 1); });
}

}  // namespace

Order OrderOfAny(PyObject* a, PyObject* b, int depth) {
  if (!AreLikeSequences(a, b)) return OrderOfScalars(a, b);
  return OrderOfSequences(a, b, depth, [](PyObject* x, PyObject* y, int inner) {
    const Order order = OrderOfCommonNumbers(x, y);
    return order != Order::kUnknown ? order : OrderOfAny(x, y, inner);
  });
}

Order EqualityOf(PyObject* a, PyObject* b, int depth) {
  if (a == b) return Order::kEqual;
  if (const Order order = OrderOfCommonNumbers(a, b); order != Order::kUnknown) return order;
  if (AreLikeSequences(a, b)) return OrderOfSequences(a, b, depth, EqualityOf);
  const Order order = OrderOfScalars(a, b);
  if (order != Order::kUnknown) return order;
  const bool are_numbers = interp::harmless::IsPythonReal(a) && interp::harmless::IsPythonReal(b);
  if (are_numbers) {
    return PyObject_RichCompareBool(a, b, Py_EQ) == 1 ? Order::kEqual : Order::kUnordered;
  }
  return KnowsOnlyItsOwnSort(a) && KnowsOnlyItsOwnSort(b) ? Order::kUnordered : Order::kUnknown;
}

bool AreAllComparable(std::span<PyObject* const> items) {
  return std::ranges::all_of(items, [&](PyObject* item) { return HasShapeOf(item, items[0], 0); });
}

}  // namespace seamjit::exec
