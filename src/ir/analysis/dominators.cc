#include "ir/analysis/dominators.h"

#include "ir/graph.h"

namespace seamjit::ir {

std::vector<int> ImmediateDominators(const std::vector<int>& order,
                                     const std::vector<std::vector<int>>& predecessors) {
  std::vector<int> dominator(predecessors.size(), kNone);
  std::vector<size_t> position(predecessors.size());
  for (size_t i = 0; i < order.size(); ++i) position[order[i]] = i;

  const auto common_ancestor = [&](int a, int b) {
    while (a != b) {
      int& later = position[a] > position[b] ? a : b;
      later = dominator[later];
    }
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 1; i < order.size(); ++i) {
      const int node = order[i];
      int found = kNone;
      for (int from : predecessors[node]) {
        if (from != order[0] && dominator[from] == kNone) continue;
        found = found == kNone ? from : common_ancestor(found, from);
      }
      changed |= found != dominator[node];
      dominator[node] = found;
    }
  }
  return dominator;
}

}  // namespace seamjit::ir
