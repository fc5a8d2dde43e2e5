#include "ir/rewrite.h"

#include <numeric>

namespace seamjit::ir {

void RemoveParams(Graph& graph, const Cfg& cfg, const std::function<bool(ValueId)>& unwanted) {
  std::vector<bool> fixed(graph.blocks.size());
  fixed[0] = true;
  for (BlockId block : cfg.order) {
    if (graph.blocks[block].handler != kNone) fixed[graph.blocks[block].handler] = true;
  }
  for (BlockId block : cfg.order) {
    for (Edge& arm : graph.Terminator(block).arms) {
      if (fixed[arm.target]) continue;
      const std::vector<ValueId>& params = graph.blocks[arm.target].params;
      size_t kept = 0;
      for (size_t i = 0; i < params.size(); ++i) {
        if (!unwanted(params[i])) arm.arguments[kept++] = arm.arguments[i];
      }
      arm.arguments.resize(kept);
    }
  }
  for (BlockId block : cfg.order) {
    if (!fixed[block]) std::erase_if(graph.blocks[block].params, unwanted);
  }
}

std::vector<std::vector<ValueId>> IncomingArguments(const Graph& graph, const Cfg& cfg) {
  std::vector<std::vector<ValueId>> incoming(graph.ops.size());
  for (BlockId block : cfg.order) {
    for (const Edge& arm : graph.Terminator(block).arms) {
      for (size_t i = 0; i < arm.arguments.size(); ++i) {
        incoming[graph.blocks[arm.target].params[i]].push_back(arm.arguments[i]);
      }
    }
  }
  return incoming;
}

std::vector<int> IncomingEdgeCounts(const Graph& graph, const Cfg& cfg) {
  std::vector<int> counts(graph.blocks.size());
  counts[0] = 1;
  for (BlockId block : cfg.order) {
    for (const Edge& arm : graph.Terminator(block).arms) ++counts[arm.target];
    if (graph.blocks[block].handler != kNone) ++counts[graph.blocks[block].handler];
  }
  return counts;
}

Replacements::Replacements(const Graph& graph) : next_(graph.ops.size()) {
  std::iota(next_.begin(), next_.end(), 0);
}

ValueId Replacements::Resolve(ValueId value) {
  while (next_[value] != value) {
    next_[value] = next_[next_[value]];
    value = next_[value];
  }
  return value;
}

void Replacements::ResolveAll(std::vector<ValueId>& values) {
  for (ValueId& value : values) value = Resolve(value);
}

void Replacements::Apply(Graph& graph, const Cfg& cfg) {
  const auto is_replaced = [&](ValueId value) { return next_[value] != value; };
  RemoveParams(graph, cfg, is_replaced);
  for (BlockId block : cfg.order) {
    std::erase_if(graph.blocks[block].ops, is_replaced);
    for (ValueId id : graph.blocks[block].ops) {
      Op& op = graph.ops[id];
      ResolveAll(op.operands);
      ResolveAll(op.exit.releases);
      for (Edge& arm : op.arms) ResolveAll(arm.arguments);
    }
  }
  for (Snapshot& snapshot : graph.snapshots) ResolveAll(snapshot.values);
}

}  // namespace seamjit::ir
