#include "ir/passes/remove_dead.h"

#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

bool MustRun(const Op& op) {
  if (op.code == Opcode::kLoopEntry) return false;
  if (op.code == Opcode::kWord) return op.type == Type::kObject;
  Effects unobservable = kReadsAny | kGuarded | kBorrowed;
  if (HasEffect(op, kAllocates)) unobservable |= kAllocates | kRuntime;
  return HasEffect(op, ~unobservable);
}

}  // namespace

void RemoveDead(Graph& graph) {
  const Cfg cfg(graph);
  // What a value needs besides its uses: a parameter its arguments, and a word its writer.
  std::vector<std::vector<ValueId>> sources = IncomingArguments(graph, cfg);
  std::vector<bool> needed(graph.ops.size());
  std::vector<ValueId> work;
  const auto need = [&](ValueId id) {
    if (!needed[id]) work.push_back(id);
    needed[id] = true;
  };

  for (ValueId param : graph.blocks[0].params) need(param);
  for (BlockId block : cfg.order) {
    ValueId writer = kNone;
    for (ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      if (MustRun(op)) need(id);
      if (op.code == Opcode::kWord) {
        if (writer != kNone) sources[id] = {writer};
      } else if (HasEffect(op, Writes(kWords))) {
        writer = id;
      }
    }
  }
  while (!work.empty()) {
    const ValueId id = work.back();
    work.pop_back();
    const Op& op = graph.ops[id];
    // An edge's argument is needed only if its parameter is.
    if (op.arms.empty()) graph.ForEachUse(op, need);
    for (ValueId operand : op.operands) need(operand);
    for (ValueId source : sources[id]) need(source);
  }

  const auto is_dead = [&](ValueId id) { return !needed[id]; };
  RemoveParams(graph, cfg, is_dead);
  for (BlockId block : cfg.order) std::erase_if(graph.blocks[block].ops, is_dead);
}

}  // namespace seamjit::ir
