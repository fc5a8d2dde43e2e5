// Changes exact lists, and makes new sequences from built-in ones. False or null means that nothing
// was done.
#pragma once

#include <cstdint>

#include "interp/python.h"

namespace seamjit::exec {

bool ListAppend(PyObject* list, PyObject* item);
bool ListInsert(PyObject* list, int64_t index, PyObject* item);
// The index is in range.
bool ListRemoveAt(PyObject* list, int64_t index);
bool ListExtend(PyObject* list, PyObject* iterable);
bool ListClear(PyObject* list);
bool ListReverse(PyObject* list);
bool ListSort(PyObject* list, bool reverse);
// `items` is a list or a tuple. Bounds are as PySlice_Unpack gives them.
bool ListAssignSlice(PyObject* list, int64_t start, int64_t stop, int64_t step, PyObject* items);

PyObject* ListFromIterable(PyObject* iterable);
PyObject* TupleFromIterable(PyObject* iterable);
PyObject* SortedFromIterable(PyObject* iterable, bool reverse);
PyObject* SequenceSlice(PyObject* sequence, int64_t start, int64_t stop, int64_t step);
PyObject* SequenceConcat(PyObject* a, PyObject* b);
PyObject* SequenceRepeat(PyObject* sequence, int64_t times);

}  // namespace seamjit::exec
