// Checks the rules that every pass, and every reader of a graph, may rely on.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

// Throws std::logic_error, naming the first rule that the graph breaks and where.
void Verify(const Graph& graph);

}  // namespace seamjit::ir
