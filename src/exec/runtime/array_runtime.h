// What machine code calls to work on whole arrays. Each is the runtime op of the same name.
#pragma once

#include "exec/regions/activation.h"

namespace seamjit::exec {

// The words are whether to fill it with zeros, its extents, and its strides.
PyObject* NewArray(Activation* activation, int64_t type_number);
bool RunKernel(Activation* activation, int64_t kernel_number);
bool RunFused(Activation* activation, int64_t loop_number);

}  // namespace seamjit::exec
