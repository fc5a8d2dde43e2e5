// Subscripts, searches and iteration.
#include <algorithm>
#include <span>

#include "interp/harmless/exact_types.h"
#include "interp/harmless/harmless.h"

namespace seamjit::interp::harmless {
namespace {

// NumPy sets it on arrays, such as broadcast ones, that warn when they are first written.
constexpr unsigned kWarnsOnWrite = 1U << 31U;

std::span<PyObject* const> ItemsOf(PyObject* list_or_tuple) {
  return {PySequence_Fast_ITEMS(list_or_tuple), static_cast<size_t>(Py_SIZE(list_or_tuple))};
}

bool IsKey(PyObject* object) { return PyUnicode_CheckExact(object) || PyLong_CheckExact(object); }

bool IsIndexOrSlice(PyObject* object) {
  if (!PySlice_Check(object)) return IsIndex(object);
  const auto* slice = reinterpret_cast<PySliceObject*>(object);
  const auto is_bound = [](PyObject* bound) { return bound == Py_None || IsIndex(bound); };
  return is_bound(slice->start) && is_bound(slice->stop) && is_bound(slice->step);
}

bool IsBasicArrayIndex(PyObject* index) {
  const auto is_part = [](PyObject* part) {
    return IsIndexOrSlice(part) || part == Py_None || part == Py_Ellipsis;
  };
  return PyTuple_CheckExact(index) ? std::ranges::all_of(ItemsOf(index), is_part) : is_part(index);
}

bool StoresQuietly(PyArrayObject* array, PyObject* value) {
  if ((static_cast<unsigned>(PyArray_FLAGS(array)) & kWarnsOnWrite) != 0) return false;
  if (Py_IS_TYPE(value, PyArray_DESCR(array)->typeobj)) return true;
  switch (PyArray_TYPE(array)) {
    case NPY_DOUBLE:
      return FitsFloat64(value);
    case NPY_FLOAT:
      return FitsFloat32(value);
    case NPY_CDOUBLE:
      return PyComplex_CheckExact(value) || FitsFloat64(value);
    default:
      // One that is out of range raises, and stores nothing.
      return (PyArray_ISINTEGER(array) || PyArray_ISBOOL(array)) && IsPythonInteger(value);
  }
}

bool ReplacesQuietly(PyObject* container, PyObject* index) {
  if (PyDict_CheckExact(container) && IsKey(index)) {
    PyObject* old = PyDict_GetItemWithError(container, index);
    return old == nullptr ? PyErr_Occurred() == nullptr : IsSafeToDrop(old);
  }
  if (!PyList_CheckExact(container) || !IsIndex(index)) return false;
  const Py_ssize_t size = PyList_GET_SIZE(container);
  const Py_ssize_t position = PyNumber_AsSsize_t(index, nullptr);
  if (position < -size || position >= size) return false;
  return IsSafeToDrop(PyList_GET_ITEM(container, position < 0 ? position + size : position));
}

// What an iterator draws from, whose field is private: it is the first thing that it refers to.
PyObject* SourceOf(PyObject* iterator) {
  PyObject* source = nullptr;
  const visitproc keep_first = [](PyObject* object, void* out) {
    *static_cast<PyObject**>(out) = object;
    return 1;
  };
  Py_TYPE(iterator)->tp_traverse(iterator, keep_first, static_cast<void*>(&source));
  return source;
}

bool AdvancesQuietly(PyObject* iterator) {
  const PyTypeObject* type = Py_TYPE(iterator);
  if (type == &PyRangeIter_Type || type == &PyListIter_Type || type == &PyTupleIter_Type) {
    return true;
  }
  if (type == &PySeqIter_Type || type == &PyEnum_Type) {
    PyObject* source = SourceOf(iterator);
    if (source == nullptr) return false;
    return type == &PyEnum_Type ? AdvancesQuietly(source) : IsNumericArray(source);
  }
  // At its end a dict's iterator may raise, and would not do so a second time.
  return (type == &PyDictIterKey_Type || type == &PyDictIterValue_Type ||
          type == &PyDictIterItem_Type) &&
         PyObject_LengthHint(iterator, 0) > 0;
}

}  // namespace

PyObject* GetItem(PyObject* container, PyObject* index) {
  bool is_safe = false;
  if (IsNumericArray(container)) {
    is_safe = IsBasicArrayIndex(index);
  } else if (PyDict_CheckExact(container)) {
    is_safe = IsKey(index);
  } else {
    is_safe = IsBuiltinContainer(container) && IsIndexOrSlice(index);
  }
  return is_safe ? PyObject_GetItem(container, index) : nullptr;
}

PyObject* SetItem(PyObject* container, PyObject* index, PyObject* value) {
  const bool is_safe = IsNumericArray(container)
                           ? IsBasicArrayIndex(index) && StoresQuietly(AsArray(container), value)
                           : ReplacesQuietly(container, index);
  return is_safe ? NoneUnlessFailed(PyObject_SetItem(container, index, value)) : nullptr;
}

PyObject* Contains(PyObject* container, PyObject* item) {
  // Checking a longer sequence would cost more than the frame that it saves.
  constexpr Py_ssize_t kMaxChecked = 16;
  const bool is_safe = IsListOrTuple(container)
                           ? IsPlain(item) && Py_SIZE(container) <= kMaxChecked &&
                                 std::ranges::all_of(ItemsOf(container), IsPlain)
                           : IsBuiltinContainer(container) && IsKey(item);
  return is_safe ? BoolUnlessFailed(PySequence_Contains(container, item)) : nullptr;
}

PyObject* Unpack(PyObject* sequence, Py_ssize_t count) {
  const bool is_safe = IsListOrTuple(sequence) || IsNumericArray(sequence);
  return is_safe && PyObject_Size(sequence) == count ? PySequence_Tuple(sequence) : nullptr;
}

bool IsIterable(PyObject* object) {
  return IsBuiltinContainer(object) || IsNumericArray(object) || Py_IS_TYPE(object, &PyEnum_Type) ||
         Py_IS_TYPE(object, &PyZip_Type) || Py_IS_TYPE(object, &PyDictKeys_Type) ||
         Py_IS_TYPE(object, &PyDictValues_Type) || Py_IS_TYPE(object, &PyDictItems_Type);
}

PyObject* Next(PyObject* iterator) {
  if (!AdvancesQuietly(iterator)) return nullptr;
  PyObject* item = PyIter_Next(iterator);
  return item != nullptr || PyErr_Occurred() != nullptr ? item : Py_NewRef(Unbound());
}

}  // namespace seamjit::interp::harmless
