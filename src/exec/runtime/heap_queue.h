// heapq and bisect, on exact lists. Each makes the comparisons that CPython would, and all of them
// before it moves an item, so that it can still give up with nothing done.
#pragma once

#include <cstdint>

#include "interp/python.h"

namespace seamjit::exec {

bool HeapPush(PyObject* heap, PyObject* item);
// These two drop the top of a heap that has one.
bool HeapRemoveTop(PyObject* heap);
bool HeapReplaceTop(PyObject* heap, PyObject* item);
bool Heapify(PyObject* heap);
// What heappushpop would give, and the change that it would make.
PyObject* HeapPushPopResult(PyObject* heap, PyObject* item);
bool HeapPushPop(PyObject* heap, PyObject* item);

// A position between `low` and `high`, which lie within the list or tuple. Or -1.
int64_t Bisect(PyObject* sequence, PyObject* item, int64_t low, int64_t high, bool right);

}  // namespace seamjit::exec
