// Which values and locals are still needed at each point of a graph.
#pragma once

#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

// A set over an op's id, or over Graph::ops.size() plus a local's number.
using LiveSet = std::vector<bool>;

bool ReadsLocal(const Op& op);

// Operands, edge arguments and an exit's snapshot are uses. A local is live while a load or a peek
// may still read it. What a block's handler needs is live throughout that block. Only reachable
// blocks have sets. A `const` needs no keeping, and is left out of the sets between blocks.
class Liveness {
 public:
  Liveness(const Graph& graph, const Cfg& cfg);

  // Just before op `index` of `block`. At index 0, the parameters that are used are live.
  [[nodiscard]] LiveSet Before(BlockId block, size_t index) const;
  // Turns the set after `op`, which is in `block`, into the set before it.
  void StepBack(BlockId block, ValueId op, LiveSet& live) const;
  // After the terminator: what the successors need, without their parameters.
  [[nodiscard]] const LiveSet& Out(BlockId block) const { return out_[block]; }
  // The members of Out(block) that are values, in no particular order.
  [[nodiscard]] const std::vector<ValueId>& ValuesOut(BlockId block) const {
    return values_out_[block];
  }
  // Before(block, 0).
  [[nodiscard]] const LiveSet& In(BlockId block) const { return in_[block]; }
  // The members of In(block) other than the block's parameters, in no particular order.
  [[nodiscard]] const std::vector<int>& Inherited(BlockId block) const { return inherited_[block]; }

 private:
  // Makes `id` live on entry to `block`, and from there back to wherever it is set.
  void Propagate(const Cfg& cfg, BlockId block, int id, const std::vector<LiveSet>& stored);

  const Graph& graph_;
  int first_local_;
  std::vector<BlockId> home_;
  std::vector<std::vector<int>> inherited_;
  std::vector<std::vector<ValueId>> values_out_;
  std::vector<LiveSet> in_;
  std::vector<LiveSet> out_;
};

}  // namespace seamjit::ir
