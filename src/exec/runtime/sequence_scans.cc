#include "exec/runtime/sequence_scans.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "exec/runtime/lists.h"
#include "exec/runtime/plain_order.h"
#include "exec/runtime/release.h"
#include "interp/harmless/exact_types.h"

namespace seamjit::exec {
namespace {

using ScannedItems = std::span<PyObject* const>;

// Gives `scan(items)`. Anything but a list or a tuple is copied first.
template <typename Result, typename Scan>
Result WithItemsOf(PyObject* container, Result failure, const Scan& scan) {
  const bool is_flat = interp::harmless::IsListOrTuple(container);
  const py::object copy = Steal(is_flat ? nullptr : ListFromIterable(container));
  PyObject* flat = is_flat ? container : copy.ptr();
  if (flat == nullptr) return failure;
  return scan(ScannedItems(PySequence_Fast_ITEMS(flat), Py_SIZE(flat)));
}

// NumPy warns of an overflow, which fewer than 2**22 of these cannot reach.
bool AddsWithoutOverflow(PyObject* number) {
  constexpr int64_t kLimit = int64_t{1} << 40;
  if (IsPlainDouble(number)) return std::isless(std::fabs(PyFloat_AS_DOUBLE(number)), 1e300);
  int overflow = 0;
  int64_t value = kLimit;
  if (interp::harmless::IsPythonInteger(number)) {
    value = PyLong_AsLongLongAndOverflow(number, &overflow);
  } else if (Py_IS_TYPE(number, &PyInt64ArrType_Type)) {
    value = PyArrayScalar_VAL(number, Int64);
  }
  return interp::harmless::IsNumPyBool(number) ||
         (overflow == 0 && -kLimit < value && value < kLimit);
}

// CPython adds these one by one, with none of the compensation that its own floats get.
PyObject* SumOfFloat64(ScannedItems items, PyObject* start) {
  double total = PyFloat_AsDouble(start);
  for (PyObject* item : items) total += PyFloat_AS_DOUBLE(item);
  PyObject* result = std::isfinite(total) ? OrNoError(PyArrayScalar_New(Double)) : nullptr;
  if (result != nullptr) PyArrayScalar_VAL(result, Double) = total;
  return result;
}

}  // namespace

int64_t ScanForItem(PyObject* container, PyObject* item) {
  return WithItemsOf(container, kAskPython, [&](ScannedItems items) -> int64_t {
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      const Order order = EqualityOf(items[i], item);
      if (order == Order::kUnknown) return kAskPython;
      if (order == Order::kEqual) return i;
    }
    return -1;
  });
}

int64_t ScanCountOf(PyObject* container, PyObject* item) {
  return WithItemsOf(container, kAskPython, [&](ScannedItems items) -> int64_t {
    int64_t count = 0;
    for (PyObject* member : items) {
      const Order order = EqualityOf(member, item);
      if (order == Order::kUnknown) return kAskPython;
      count += order == Order::kEqual ? 1 : 0;
    }
    return count;
  });
}

int64_t ScanForTruth(PyObject* container, bool truth) {
  return WithItemsOf(container, kAskPython, [&](ScannedItems items) -> int64_t {
    for (PyObject* item : items) {
      if (item == (truth ? Py_False : Py_True)) continue;
      if (!interp::harmless::IsPlain(item) && !interp::harmless::IsNumPyReal(item) &&
          !interp::harmless::IsListOrTuple(item)) {
        return kAskPython;
      }
      if ((PyObject_IsTrue(item) != 0) == truth) return 1;
    }
    return 0;
  });
}

PyObject* ScanExtreme(PyObject* container, bool largest) {
  return WithItemsOf<PyObject*>(container, nullptr, [&](ScannedItems items) -> PyObject* {
    if (items.empty()) return nullptr;
    PyObject* best = items[0];
    for (PyObject* item : items.subspan(1)) {
      const Order order = OrderOf(item, best);
      if (order == Order::kUnknown) return nullptr;
      if (order == (largest ? Order::kGreater : Order::kLess)) best = item;
    }
    return Py_NewRef(best);
  });
}

PyObject* ScanSum(PyObject* sum, PyObject* container, PyObject* start) {
  return WithItemsOf<PyObject*>(container, nullptr, [&](ScannedItems items) -> PyObject* {
    const auto all = [&](auto holds) { return std::ranges::all_of(items, holds); };
    if (!all([](PyObject* item) { return interp::harmless::IsPythonReal(item); }) ||
        !interp::harmless::IsPythonReal(start)) {
      if (!AddsWithoutOverflow(start)) return nullptr;
      if (!items.empty() && all([](PyObject* item) { return interp::harmless::IsFloat64(item); })) {
        return SumOfFloat64(items, start);
      }
      if (items.size() >= size_t{1} << 22 || !all(AddsWithoutOverflow)) return nullptr;
    }
    const NoCollection no_collection;
    const std::array arguments = {container, start};
    return OrNoError(PyObject_Vectorcall(sum, arguments.data(), arguments.size(), nullptr));
  });
}

int64_t SequencesAreEqual(PyObject* a, PyObject* b) {
  const Order order = EqualityOf(a, b);
  if (order == Order::kUnknown) return kAskPython;
  return order == Order::kEqual ? 1 : 0;
}

// The result is that of the first items that differ, and so may be NumPy's bool.
PyObject* SequencesCompared(PyObject* a, PyObject* b, int64_t comparison) {
  if (OrderOf(a, b) == Order::kUnknown) return nullptr;
  return OrNoError(PyObject_RichCompare(a, b, static_cast<int>(comparison)));
}

}  // namespace seamjit::exec
