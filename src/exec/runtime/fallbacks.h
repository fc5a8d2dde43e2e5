// Generic ops that machine code has CPython do.
#pragma once

#include "exec/regions/activation.h"

namespace seamjit::exec {

// The words are the op's operands, then the arrays whose headers machine code holds, then a null.
PyObject* Execute(Activation* activation, int64_t site_number);

// The same for one of the region's opaque calls, with as little as possible left to find out.
PyObject* CallOpaquely(Activation* activation, int64_t call_number);

// The words are the callee, its signature and its arguments, and then arrays as for Execute.
bool CallC(Activation* activation, int64_t site_number);

// The words are the operands. Null, with nothing done, if the op needs a frame after all.
PyObject* ExecuteHarmless(Activation* activation, int64_t site_number);

}  // namespace seamjit::exec
