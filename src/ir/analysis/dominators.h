// Dominators of any directed graph, by Cooper, Harvey and Kennedy's iteration.
#pragma once

#include <vector>

namespace seamjit::ir {

// By node: its immediate dominator, or kNone for the root and for nodes that are not in `order`.
// `order` starts with the root, and every other node in it comes after one of its predecessors.
std::vector<int> ImmediateDominators(const std::vector<int>& order,
                                     const std::vector<std::vector<int>>& predecessors);

}  // namespace seamjit::ir
