// What machine code calls when a C++ function has thrown, or has called Python.
#pragma once

#include "exec/regions/activation.h"

namespace seamjit::exec {

// Whether machine code may go on. The GIL need not be held.
bool AfterForeignCall(Activation* activation, int64_t call_number, bool returned);

}  // namespace seamjit::exec
