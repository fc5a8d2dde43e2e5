// The functions that machine code calls.
#pragma once

#include <span>

#include "exec/codegen/machine_code.h"

namespace seamjit::exec {

struct Activation;

// Refuels, and lets signals and other threads run. False if machine code must exit.
bool Safepoint(Activation* activation, int64_t site_number, int64_t frees_gil);

std::span<const Symbol> RuntimeSymbols();

}  // namespace seamjit::exec
