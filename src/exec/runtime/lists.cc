#include "exec/runtime/lists.h"

#include <algorithm>

#include "exec/runtime/plain_order.h"
#include "exec/runtime/release.h"

namespace seamjit::exec {
namespace {

PyListObject& ListFields(PyObject* list) { return *reinterpret_cast<PyListObject*>(list); }

py::object SliceWithBounds(int64_t start, int64_t stop, int64_t step) {
  const py::object first = Steal(PyLong_FromLongLong(start));
  const py::object end = Steal(PyLong_FromLongLong(stop));
  const py::object stride = Steal(PyLong_FromLongLong(step));
  return Steal(first && end && stride ? PySlice_New(first.ptr(), end.ptr(), stride.ptr())
                                      : nullptr);
}

// Null `items` delete. A copy of the old ones outlives the change, which so runs no finaliser.
bool ReplaceRun(PyObject* list, Py_ssize_t start, Py_ssize_t stop, PyObject* items) {
  const NoCollection no_collection;
  PyObject* old = OrNoError(PyList_GetSlice(list, start, stop));
  const bool done = old != nullptr && SucceededOrNoError(PyList_SetSlice(list, start, stop, items));
  DropReference(old);
  return done;
}

}  // namespace

bool ListAppend(PyObject* list, PyObject* item) {
  const Py_ssize_t size = Py_SIZE(list);
  if (size >= ListFields(list).allocated) return SucceededOrNoError(PyList_Append(list, item));
  ListFields(list).ob_item[size] = Py_NewRef(item);
  Py_SET_SIZE(list, size + 1);
  return true;
}

bool ListInsert(PyObject* list, int64_t index, PyObject* item) {
  return SucceededOrNoError(PyList_Insert(list, index, item));
}

bool ListRemoveAt(PyObject* list, int64_t index) {
  PyObject** items = ListFields(list).ob_item;
  PyObject* item = items[index];
  const Py_ssize_t size = Py_SIZE(list) - 1;
  bool done = true;
  // Below half full, CPython gives memory back.
  if (size < ListFields(list).allocated >> 1) {
    Py_INCREF(item);
    done = SucceededOrNoError(PyList_SetSlice(list, index, index + 1, nullptr));
  } else {
    if (index < size) std::copy(items + index + 1, items + size + 1, items + index);
    Py_SET_SIZE(list, size);
  }
  DropReference(item);
  return done;
}

bool ListExtend(PyObject* list, PyObject* iterable) {
  const NoCollection no_collection;
  const Py_ssize_t size = Py_SIZE(list);
  if (Steal(OrNoError(PySequence_InPlaceConcat(list, iterable)))) return true;
  SucceededOrNoError(PyList_SetSlice(list, size, PY_SSIZE_T_MAX, nullptr));
  return false;
}

bool ListClear(PyObject* list) { return ReplaceRun(list, 0, Py_SIZE(list), nullptr); }

bool ListReverse(PyObject* list) { return SucceededOrNoError(PyList_Reverse(list)); }

bool ListSort(PyObject* list, bool reverse) {
  const auto size = static_cast<size_t>(Py_SIZE(list));
  if (size < 2) return true;
  if (!AreAllComparable({ListFields(list).ob_item, size})) return false;
  // This is how CPython keeps equal items in their order.
  if (reverse) ListReverse(list);
  const bool done = SucceededOrNoError(PyList_Sort(list));
  if (reverse) ListReverse(list);
  return done;
}

bool ListAssignSlice(PyObject* list, int64_t start, int64_t stop, int64_t step, PyObject* items) {
  Py_ssize_t first = start;
  Py_ssize_t end = stop;
  const Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(list), &first, &end, step);
  if (step == 1) return ReplaceRun(list, first, end, items);
  if (items == list || Py_SIZE(items) != count) return false;
  PyObject* const* sources = PySequence_Fast_ITEMS(items);
  for (Py_ssize_t i = 0; i < count; ++i) {
    PyObject*& slot = ListFields(list).ob_item[first + (i * step)];
    DropReference(std::exchange(slot, Py_NewRef(sources[i])));
  }
  return true;
}

PyObject* ListFromIterable(PyObject* iterable) {
  const NoCollection no_collection;
  return OrNoError(PySequence_List(iterable));
}

PyObject* TupleFromIterable(PyObject* iterable) {
  const NoCollection no_collection;
  return OrNoError(PySequence_Tuple(iterable));
}

PyObject* SortedFromIterable(PyObject* iterable, bool reverse) {
  py::object list = Steal(ListFromIterable(iterable));
  return list && ListSort(list.ptr(), reverse) ? list.release().ptr() : nullptr;
}

PyObject* SequenceSlice(PyObject* sequence, int64_t start, int64_t stop, int64_t step) {
  const NoCollection no_collection;
  if (step != 1 || !(PyList_CheckExact(sequence) || PyTuple_CheckExact(sequence))) {
    const py::object slice = SliceWithBounds(start, stop, step);
    return OrNoError(slice ? PyObject_GetItem(sequence, slice.ptr()) : nullptr);
  }
  Py_ssize_t first = start;
  Py_ssize_t end = stop;
  PySlice_AdjustIndices(Py_SIZE(sequence), &first, &end, 1);
  return OrNoError(PyList_CheckExact(sequence) ? PyList_GetSlice(sequence, first, end)
                                               : PyTuple_GetSlice(sequence, first, end));
}

PyObject* SequenceConcat(PyObject* a, PyObject* b) {
  const NoCollection no_collection;
  return OrNoError(PySequence_Concat(a, b));
}

PyObject* SequenceRepeat(PyObject* sequence, int64_t times) {
  const NoCollection no_collection;
  return OrNoError(PySequence_Repeat(sequence, times));
}

}  // namespace seamjit::exec
