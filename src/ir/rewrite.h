// Edits that reach across a whole graph.
#pragma once

#include <functional>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

// Removes the parameters that `unwanted` picks, and the arguments passed to them. Those of the
// entry and of handlers stay, since no edge fills them.
void RemoveParams(Graph& graph, const Cfg& cfg, const std::function<bool(ValueId)>& unwanted);

// By parameter: the arguments that edges pass to it.
std::vector<std::vector<ValueId>> IncomingArguments(const Graph& graph, const Cfg& cfg);

// By block: how many edges lead to it. The entry has one from outside, a handler one per block.
std::vector<int> IncomingEdgeCounts(const Graph& graph, const Cfg& cfg);

// Collects "this value is that one", so that all uses are rewritten in one sweep.
class Replacements {
 public:
  explicit Replacements(const Graph& graph);

  void Replace(ValueId value, ValueId with) { next_[value] = with; }
  [[nodiscard]] ValueId Resolve(ValueId value);
  void ResolveAll(std::vector<ValueId>& values);
  // Rewrites every use, and removes the ops and parameters that were replaced.
  void Apply(Graph& graph, const Cfg& cfg);

 private:
  std::vector<ValueId> next_;
};

}  // namespace seamjit::ir
