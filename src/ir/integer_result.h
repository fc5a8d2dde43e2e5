// Works out the ops that indices and sizes are made with, on constants.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace seamjit::ir {

// Nothing for any other op, or if it overflows.
std::optional<int64_t> IntegerResult(Opcode code, int64_t a, int64_t b);

}  // namespace seamjit::ir
