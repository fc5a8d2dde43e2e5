// Reads and changes exact deques. False means that nothing was done.
#pragma once

#include <cstdint>

#include "interp/python.h"

namespace seamjit::exec {

// The address of an item that is in range.
void* DequeSlot(PyObject* deque, int64_t index);
bool DequePush(PyObject* deque, PyObject* item, bool left);
// There is an item to remove.
bool DequeRemoveEnd(PyObject* deque, bool left);

}  // namespace seamjit::exec
