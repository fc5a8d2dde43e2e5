// The shape of a graph's control flow: order, dominators and loops. Handler edges count as edges.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace seamjit::ir {

struct Loop {
  BlockId header = kNone;
  int parent = kNone;           // Index in Cfg::loops.
  int depth = 0;                // 0 for an outermost loop.
  std::vector<BlockId> blocks;  // In Cfg::order, nested loops included.
  std::vector<BlockId> latches;
};

class Cfg {
 public:
  explicit Cfg(const Graph& graph);

  [[nodiscard]] bool Dominates(BlockId a, BlockId b) const;
  [[nodiscard]] bool Contains(int loop, BlockId block) const;
  [[nodiscard]] bool IsHeader(BlockId block) const;
  // Its place in a preorder of the dominator tree.
  [[nodiscard]] int PreorderIndex(BlockId block) const { return tree_begin_[block]; }

  // The reachable blocks in a reverse postorder in which each loop's blocks are adjacent.
  std::vector<BlockId> order;
  std::vector<int> position;  // By block: its index in `order`, or kNone if it is unreachable.
  std::vector<std::vector<BlockId>> predecessors;  // The reachable ones, each once.
  std::vector<BlockId> dominator;                  // Immediate. kNone for the entry.
  std::vector<Loop> loops;                         // A parent comes before its children.
  std::vector<int> loop_of;                        // By block: the innermost loop, or kNone.

 private:
  void FindDominators();
  void FindLoops();
  void GroupLoops();

  // By block: the dominator tree's preorder numbers, its own and the one past its descendants.
  std::vector<int> tree_begin_;
  std::vector<int> tree_end_;
};

// By value: the reachable block that defines it, or kNone.
std::vector<BlockId> DefiningBlocks(const Graph& graph, const Cfg& cfg);

}  // namespace seamjit::ir
