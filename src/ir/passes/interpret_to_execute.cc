#include "ir/passes/interpret_to_execute.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"

namespace seamjit::ir {
namespace {

ValueId LookUp(const Op& scope, const std::string& name) {
  const auto key = std::ranges::find(scope.keys, name);
  return key == scope.keys.end() ? kNone : scope.operands[key - scope.keys.begin()];
}

void MergeScopes(const Graph& graph, Op& script) {
  const Op& globals = graph.ops[script.operands[0]];
  const Op& locals = graph.ops[script.operands[1]];
  script.code = Opcode::kPyExecute;
  script.operands.clear();
  for (std::string& name : std::exchange(script.keys, {})) {
    ValueId value = LookUp(locals, name);
    if (value == kNone) value = LookUp(globals, name);
    if (value == kNone || LookUp(script, name) != kNone) continue;
    script.keys.push_back(std::move(name));
    script.operands.push_back(value);
  }
}

void RemoveScopes(Graph& graph) {
  std::vector<bool> in_scope(graph.ops.size());
  std::vector<bool> used_elsewhere(graph.ops.size());
  for (const Block& block : graph.blocks) {
    for (ValueId id : block.ops) {
      std::vector<bool>& uses = graph.ops[id].code == Opcode::kScope ? in_scope : used_elsewhere;
      graph.ForEachUse(graph.ops[id], [&](ValueId value) { uses[value] = true; });
    }
  }
  for (Block& block : graph.blocks) {
    std::erase_if(block.ops, [&](ValueId id) {
      const Opcode code = graph.ops[id].code;
      return code == Opcode::kScope ||
             (code == Opcode::kLocalPeek && in_scope[id] && !used_elsewhere[id]);
    });
  }
}

}  // namespace

void InterpretToExecute(Graph& graph) {
  const Cfg cfg(graph);
  for (BlockId block : cfg.order) {
    for (ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      if (op.code != Opcode::kPyInterpret) continue;
      graph.fallbacks.push_back(
          {.op = id, .span = op.span, .reason = graph.script_reasons.at(op.number)});
    }
  }
  // Unreachable blocks too, so that no op is left naming a scope.
  for (const Block& block : graph.blocks) {
    for (ValueId id : block.ops) {
      if (graph.ops[id].code == Opcode::kPyInterpret) MergeScopes(graph, graph.ops[id]);
    }
  }
  RemoveScopes(graph);
}

}  // namespace seamjit::ir
