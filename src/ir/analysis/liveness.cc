#include "ir/analysis/liveness.h"

#include <utility>

namespace seamjit::ir {
bool ReadsLocal(const Op& op) {
  return op.code == Opcode::kLocalLoad || op.code == Opcode::kLocalPeek;
}

// Each use is followed back to its definition, so the work is the sum of the live ranges.
Liveness::Liveness(const Graph& graph, const Cfg& cfg)
    : graph_(graph),
      first_local_(static_cast<int>(graph.ops.size())),
      home_(DefiningBlocks(graph, cfg)),
      inherited_(graph.blocks.size()),
      values_out_(graph.blocks.size()),
      in_(graph.blocks.size()) {
  for (BlockId block : cfg.order) in_[block].resize(graph.ops.size() + graph.locals.size());
  out_ = in_;
  std::vector<LiveSet> stored(graph.blocks.size(), LiveSet(graph.locals.size()));
  std::vector<std::pair<BlockId, int>> uses;
  for (BlockId block : cfg.order) {
    for (ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      graph.ForEachUse(op, [&](ValueId value) {
        if (graph.ops[value].code == Opcode::kConst) return;
        if (home_[value] != block || graph.ops[value].code == Opcode::kParam) {
          uses.emplace_back(block, value);
        }
      });
      if (op.code == Opcode::kLocalStore) stored[block][op.number] = true;
      if (ReadsLocal(op) && !stored[block][op.number]) {
        uses.emplace_back(block, first_local_ + op.number);
      }
    }
  }
  for (const auto& [block, id] : uses) Propagate(cfg, block, id, stored);
}

void Liveness::Propagate(const Cfg& cfg, BlockId block, int id,
                         const std::vector<LiveSet>& stored) {
  if (in_[block][id]) return;
  const bool is_local = id >= first_local_;
  for (std::vector<BlockId> work = {block}; !work.empty();) {
    const BlockId at = work.back();
    work.pop_back();
    if (in_[at][id]) continue;
    in_[at][id] = true;
    if (!is_local && home_[id] == at) continue;
    inherited_[at].push_back(id);
    for (BlockId from : cfg.predecessors[at]) {
      if (!is_local && !out_[from][id]) values_out_[from].push_back(id);
      out_[from][id] = true;
      const bool is_set_there =
          is_local ? stored[from][id - first_local_] && graph_.blocks[from].handler != at
                   : home_[id] == from && graph_.ops[id].code != Opcode::kParam;
      if (!is_set_there) work.push_back(from);
    }
  }
}

LiveSet Liveness::Before(BlockId block, size_t index) const {
  if (index == 0) return in_[block];
  LiveSet live = out_[block];
  const std::vector<ValueId>& ops = graph_.blocks[block].ops;
  for (size_t i = ops.size(); i > index; --i) StepBack(block, ops[i - 1], live);
  return live;
}

void Liveness::StepBack(BlockId block, ValueId op, LiveSet& live) const {
  const Op& current = graph_.ops[op];
  live[op] = false;
  graph_.ForEachUse(current, [&](ValueId value) { live[value] = true; });
  if (ReadsLocal(current)) live[first_local_ + current.number] = true;
  if (current.code == Opcode::kLocalStore) {
    const BlockId handler = graph_.blocks[block].handler;
    const int64_t local = first_local_ + current.number;
    live[local] = handler != kNone && in_[handler][local];
  }
}

}  // namespace seamjit::ir
