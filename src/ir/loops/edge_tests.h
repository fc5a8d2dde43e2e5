// Finds the branches that keep a stencil within its array, such as `if 0 <= j + q < m` in a loop
// over j. Only the first and last few passes of such a loop take their other arms.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

// By block: the arm of its switch that a pass near an edge takes. It is a guess, and proves
// nothing.
std::map<BlockId, size_t> FindEdgeTests(const Graph& graph, const Cfg& cfg,
                                        const std::vector<BlockId>& home, int loop);

}  // namespace seamjit::ir
