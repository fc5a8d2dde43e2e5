// The functions that machine code calls.
#pragma once

#include <span>

#include "exec/codegen/machine_code.h"

namespace seamjit::exec {

std::span<const Symbol> RuntimeSymbols();

}  // namespace seamjit::exec
