// Resizes bytearrays and arrays of the `array` module.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

// Adds an element for the caller to fill. False, with nothing done, if the memory is on loan.
bool BufferGrowByOne(PyObject* buffer);

}  // namespace seamjit::exec
