#include "exec/runtime/heap_queue.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "exec/runtime/lists.h"
#include "exec/runtime/plain_order.h"
#include "exec/runtime/release.h"

namespace seamjit::exec {
namespace {

constexpr Py_ssize_t HeapParent(Py_ssize_t position) { return (position - 1) >> 1; }

// Where heapq's sift leaves an item that replaces the one at `top`, or -1. It goes down to a leaf
// by the smaller children, and then back up.
Py_ssize_t PlaceBelow(PyObject* const* heap, Py_ssize_t size, Py_ssize_t top, PyObject* item) {
  Py_ssize_t place = top;
  while (place < size >> 1) {
    place = (2 * place) + 1;
    if (place + 1 == size) break;
    const Order order = OrderOf(heap[place], heap[place + 1]);
    if (order == Order::kUnknown) return -1;
    place += order != Order::kLess ? 1 : 0;
  }
  for (; place > top; place = HeapParent(place)) {
    const Order order = OrderOf(item, heap[place]);
    if (order == Order::kUnknown) return -1;
    if (order != Order::kLess) break;
  }
  return place;
}

// Puts the item there and moves each one above it up. Gives what was at `top`.
PyObject* ShiftUpFrom(PyObject** heap, Py_ssize_t place, Py_ssize_t top, PyObject* item) {
  for (; place > top; place = HeapParent(place)) std::swap(item, heap[place]);
  return std::exchange(heap[top], item);
}

Order OrderOfTop(PyObject* heap, PyObject* item) {
  return Py_SIZE(heap) == 0 ? Order::kGreater : OrderOf(PyList_GET_ITEM(heap, 0), item);
}

}  // namespace

bool HeapPush(PyObject* heap, PyObject* item) {
  const Py_ssize_t last = Py_SIZE(heap);
  Py_ssize_t place = last;
  for (; place > 0; place = HeapParent(place)) {
    const Order order = OrderOf(item, PyList_GET_ITEM(heap, HeapParent(place)));
    if (order == Order::kUnknown) return false;
    if (order != Order::kLess) break;
  }
  if (!ListAppend(heap, item)) return false;
  PyObject** items = PySequence_Fast_ITEMS(heap);
  for (Py_ssize_t at = last; at > place; at = HeapParent(at)) items[at] = items[HeapParent(at)];
  items[place] = item;
  return true;
}

bool HeapRemoveTop(PyObject* heap) {
  const Py_ssize_t last = Py_SIZE(heap) - 1;
  if (last == 0) return ListRemoveAt(heap, 0);
  PyObject* item = PyList_GET_ITEM(heap, last);
  const Py_ssize_t place = PlaceBelow(PySequence_Fast_ITEMS(heap), last, 0, item);
  if (place < 0) return false;
  Py_INCREF(item);
  if (!ListRemoveAt(heap, last)) {
    Py_DECREF(item);
    return false;
  }
  DropReference(ShiftUpFrom(PySequence_Fast_ITEMS(heap), place, 0, item));
  return true;
}

bool HeapReplaceTop(PyObject* heap, PyObject* item) {
  PyObject** items = PySequence_Fast_ITEMS(heap);
  const Py_ssize_t place = PlaceBelow(items, Py_SIZE(heap), 0, item);
  if (place >= 0) DropReference(ShiftUpFrom(items, place, 0, Py_NewRef(item)));
  return place >= 0;
}

bool Heapify(PyObject* heap) {
  const Py_ssize_t size = Py_SIZE(heap);
  const std::unique_ptr<PyObject*[]> copy(new (std::nothrow) PyObject*[size]);
  if (!copy) return false;
  std::copy_n(PySequence_Fast_ITEMS(heap), size, copy.get());
  for (Py_ssize_t top = size >> 1; top-- > 0;) {
    const Py_ssize_t place = PlaceBelow(copy.get(), size, top, copy[top]);
    if (place < 0) return false;
    ShiftUpFrom(copy.get(), place, top, copy[top]);
  }
  std::copy_n(copy.get(), size, PySequence_Fast_ITEMS(heap));
  return true;
}

PyObject* HeapPushPopResult(PyObject* heap, PyObject* item) {
  const Order order = OrderOfTop(heap, item);
  if (order == Order::kUnknown) return nullptr;
  return Py_NewRef(order == Order::kLess ? PyList_GET_ITEM(heap, 0) : item);
}

bool HeapPushPop(PyObject* heap, PyObject* item) {
  return OrderOfTop(heap, item) != Order::kLess || HeapReplaceTop(heap, item);
}

int64_t Bisect(PyObject* sequence, PyObject* item, int64_t low, int64_t high, bool right) {
  PyObject* const* items = PySequence_Fast_ITEMS(sequence);
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    const Order order = OrderOf(items[middle], item);
    if (order == Order::kUnknown) return -1;
    if (right ? order != Order::kGreater : order == Order::kLess) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace seamjit::exec
