#include "exec/runtime/sequence_scans.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "exec/runtime/lists.h"
#include "exec/runtime/plain_order.h"
#include "exec/runtime/release.h"
#include "interp/harmless/exact_types.h"
#include "interp/layout/container_layout.h"

namespace seamjit::exec {
namespace {

using ScannedItems = std::span<PyObject* const>;

// Gives `scan(items)`. Anything but a list or a tuple is copied first.
template <typename Result, typename Scan>
Result WithItemsOf(PyObject* container, Result failure, const Scan& scan) {
  // A short deque, such as a moving window, mostly lies in one block and never in more than two.
  if (interp::IsDeque(container) && Py_SIZE(container) <= interp::kDequeBlockLength) {
    const auto& deque = interp::LaidOutAs<interp::DequeObject>(container);
    const Py_ssize_t size = Py_SIZE(container);
    const Py_ssize_t in_first = std::min(size, interp::kDequeBlockLength - deque.left_index);
    PyObject* const* first = deque.left_block->items + deque.left_index;
    if (in_first == size) return scan(ScannedItems(first, size));
    std::array<PyObject*, interp::kDequeBlockLength> joined;
    std::copy_n(deque.right_block->items, size - in_first,
                std::copy_n(first, in_first, joined.begin()));
    return scan(ScannedItems(joined.data(), size));
  }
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

// Null unless they are all small ints or bools.
PyObject* SumOfSmallInts(ScannedItems items, PyObject* start) {
  int64_t total = 0;
  const auto add = [&](PyObject* item) {
    const auto value =
        interp::harmless::IsPythonInteger(item) ? interp::OneDigitValue(item) : std::nullopt;
    total += value.value_or(0);
    return value.has_value();
  };
  const bool fits = !items.empty() && items.size() < size_t{1} << 32 && add(start) &&
                    std::ranges::all_of(items, add);
  return fits ? OrNoError(PyLong_FromLongLong(total)) : nullptr;
}

// CPython adds NumPy's floats one by one, and before 3.12 its own too.
PyObject* SumOfDoubles(ScannedItems items, PyObject* start) {
  double total = PyFloat_AsDouble(start);
  for (PyObject* item : items) total += PyFloat_AS_DOUBLE(item);
  if (PyFloat_CheckExact(items[0])) return OrNoError(PyFloat_FromDouble(total));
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
    if (PyObject* total = SumOfSmallInts(items, start)) return total;
    if (PY_VERSION_HEX < 0x030C0000 && !items.empty() &&
        (PyFloat_CheckExact(start) || interp::harmless::IsSmallInteger(start)) &&
        all([](PyObject* item) { return PyFloat_CheckExact(item); }))
      return SumOfDoubles(items, start);
    if (!all([](PyObject* item) { return interp::harmless::IsPythonReal(item); }) ||
        !interp::harmless::IsPythonReal(start)) {
      if (!AddsWithoutOverflow(start)) return nullptr;
      if (!items.empty() && all([](PyObject* item) { return interp::harmless::IsFloat64(item); })) {
        return SumOfDoubles(items, start);
      }
      if (items.size() >= size_t{1} << 22 || !all(AddsWithoutOverflow)) return nullptr;
    }
    const NoCollection no_collection;
    const std::array arguments = {container, start};
    return OrNoError(PyObject_Vectorcall(sum, arguments.data(), arguments.size(), nullptr));
  });
}

double ScanVectorSum(PyObject* /*owner*/, const double* data, int64_t count, int64_t stride) {
  double total = 0;
  for (int64_t i = 0; i < count; ++i) total += data[i * stride];
  return total;
}

double ScanVectorExtreme(PyObject* /*owner*/, const double* data, int64_t count, int64_t stride,
                         bool largest) {
  double best = data[0];
  for (int64_t i = 1; i < count; ++i) {
    const double item = data[i * stride];
    if (largest ? item > best : item < best) best = item;
  }
  return best;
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
