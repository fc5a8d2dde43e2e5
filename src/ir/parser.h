// Reads the text that printer.h writes.
#pragma once

#include <string_view>

#include "ir/graph.h"

namespace seamjit::ir {

// Values and blocks may have any names, the first block is the entry, and // starts a comment.
// Throws std::invalid_argument, starting "line N: ". The graph is not verified.
Graph Parse(std::string_view text);

}  // namespace seamjit::ir
