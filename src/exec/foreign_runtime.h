// What machine code calls to run a C++ function. Neither needs the GIL.
#pragma once

#include "exec/activation.h"

namespace seamjit::exec {

bool RunForeign(Activation* activation, int64_t call_number);
bool RunForeignPure(Activation* activation, int64_t call_number);

}  // namespace seamjit::exec
