// The graph as text, which parser.h reads back.
#pragma once

#include <string>

#include "ir/graph.h"

namespace seamjit::ir {

std::string Print(const Graph& graph);

}  // namespace seamjit::ir
