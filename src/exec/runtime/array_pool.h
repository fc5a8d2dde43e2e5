// Arrays that machine code has dropped, kept for the next one of the same size. They are ordinary
// arrays that own their memory, so one that reaches the user needs no conversion. The GIL guards
// it.
#pragma once

#include "interp/kinds.h"

namespace seamjit::exec {

// A new reference, or null with no exception set. The strides are those of a dense array.
PyObject* TakeArray(interp::Kind dtype, int rank, const npy_intp* extents, const npy_intp* strides,
                    bool zeroed);

// Takes over the last reference to an object, if it is an array that can be used again.
bool TryRecycle(PyObject* object);

// Frees the large ones, so that they never add to the memory that other code needs.
void TrimArrayPool();

}  // namespace seamjit::exec
