#include "ir/passes/simplify.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/dominators.h"
#include "ir/cases.h"
#include "ir/integer_result.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

// Let values flow along edges into parameters, from a root that feeds everything else. A parameter
// that a value dominates in that flow holds nothing else, however many cycles lie between them.
bool ReplaceRedundantParams(const Graph& graph, const Cfg& cfg, Replacements& replacements) {
  std::vector<std::vector<ValueId>> sources = IncomingArguments(graph, cfg);
  const auto root = static_cast<ValueId>(sources.size());
  sources.emplace_back();
  for (ValueId param : graph.blocks[0].params) sources[param].push_back(root);

  std::vector<bool> flows(sources.size());
  std::vector<ValueId> params;
  for (BlockId block : cfg.order) {
    params.insert(params.end(), graph.blocks[block].params.begin(),
                  graph.blocks[block].params.end());
  }
  std::vector<ValueId> order = {root};
  for (ValueId param : params) {
    if (sources[param].empty()) sources[param] = {root};
    for (ValueId source : sources[param]) {
      if (source == root || graph.ops[source].code == Opcode::kParam || flows[source]) continue;
      flows[source] = true;
      sources[source] = {root};
      order.push_back(source);
    }
    order.push_back(param);
  }

  const std::vector<ValueId> dominator = ImmediateDominators(order, sources);
  bool changed = false;
  for (ValueId param : params) {
    if (dominator[param] == root) continue;
    replacements.Replace(param, dominator[param]);
    changed = true;
  }
  return changed;
}

bool IsConstant(const Graph& graph, ValueId value, int64_t number) {
  return graph.IntegerOf(value) == number;
}

// The operand beside the constant `neutral`, if there is one.
ValueId Beside(const Graph& graph, const Op& op, int64_t neutral) {
  if (IsConstant(graph, op.operands[1], neutral)) return op.operands[0];
  return IsConstant(graph, op.operands[0], neutral) ? op.operands[1] : kNone;
}

bool IsResize(Opcode code) { return code == Opcode::kIntResize || code == Opcode::kUintResize; }

// The value that a conversion gives back: one of its own type, or one converted without loss.
ValueId Unconverted(const Graph& graph, const Op& op) {
  const Op& inner = graph.ops[op.operands[0]];
  if (inner.type == op.type) return op.operands[0];
  if (op.code == Opcode::kFloatResize) return SingleBehind(graph, op.operands[0]);
  // Type lists the integers from narrow to wide.
  const bool lossless = op.code == Opcode::kBitcast ? inner.code == Opcode::kBitcast
                                                    : IsResize(inner.code) && inner.type > op.type;
  return lossless && graph.ops[inner.operands[0]].type == op.type ? inner.operands[0] : kNone;
}

// The existing value that `op` always equals, or kNone.
ValueId Identity(const Graph& graph, const Op& op) {
  const std::vector<ValueId>& in = op.operands;
  switch (op.code) {
    case Opcode::kIntAdd:
    case Opcode::kIntAddChecked:
    case Opcode::kIntAddExact:
    case Opcode::kIntOr:
    case Opcode::kIntXor:
      return Beside(graph, op, 0);
    case Opcode::kIntMul:
    case Opcode::kIntMulChecked:
    case Opcode::kIntMulExact:
      return Beside(graph, op, 1);
    case Opcode::kIntAnd:
      return Beside(graph, op, op.type == Type::kBool ? 1 : -1);
    case Opcode::kIntSub:
    case Opcode::kIntSubChecked:
    case Opcode::kIntSubExact:
    case Opcode::kIntShl:
    case Opcode::kIntShr:
    case Opcode::kUintShr:
    case Opcode::kPtrAdd:
      return IsConstant(graph, in[1], 0) ? in[0] : kNone;
    case Opcode::kSelect:
      if (const auto condition = graph.IntegerOf(in[0])) return in[*condition != 0 ? 1 : 2];
      return in[1] == in[2] ? in[1] : kNone;
    case Opcode::kGuard:
      // It has no result, so being replaced by anything just removes it.
      return IsConstant(graph, in[0], 1) ? in[0] : kNone;
    case Opcode::kIntResize:
    case Opcode::kUintResize:
    case Opcode::kFloatResize:
    case Opcode::kBitcast:
      return Unconverted(graph, op);
    default:
      return kNone;
  }
}

void FoldIntegers(const Graph& graph, Op& op) {
  if (op.operands.size() != 2 || graph.ops[op.operands[0]].type != Type::kI64) return;
  const std::optional<int64_t> a = graph.IntegerOf(op.operands[0]);
  const std::optional<int64_t> b = graph.IntegerOf(op.operands[1]);
  if (const auto result = a && b ? IntegerResult(op.code, *a, *b) : std::nullopt) {
    op = {.code = Opcode::kConst, .type = op.type, .number = *result};
  }
}

void NarrowFinitenessTest(const Graph& graph, Op& op) {
  if (op.code != Opcode::kFloatIsFinite) return;
  if (const ValueId single = SingleBehind(graph, op.operands[0]); single != kNone)
    op.operands = {single};
}

bool FoldSwitch(const Graph& graph, Op& op) {
  if (op.code != Opcode::kSwitch && op.code != Opcode::kSwitchLayer) return false;
  const std::optional<int64_t> selector = graph.IntegerOf(op.operands[0]);
  if (!selector) return false;
  const size_t two_way = *selector != 0 ? 0 : 1;
  Edge taken = op.arms[op.code == Opcode::kSwitch ? two_way : ArmFor(op, *selector)];
  op = {.code = Opcode::kJump, .arms = {std::move(taken)}, .span = op.span};
  return true;
}

// One sweep in order. It follows only the arms that are still taken, so that a chain of switches,
// each decided by the one before, folds at once.
bool ApplyRules(Graph& graph, const Cfg& cfg, Replacements& replacements) {
  bool changed = false;
  std::vector<std::vector<const Edge*>> taken(graph.blocks.size());
  for (BlockId block : cfg.order) {
    if (taken[block].size() == 1 && !cfg.IsHeader(block)) {
      const std::vector<ValueId>& params = graph.blocks[block].params;
      for (size_t i = 0; i < params.size(); ++i) {
        replacements.Replace(params[i], taken[block][0]->arguments[i]);
      }
    }
    if (block != 0 && taken[block].empty()) continue;
    for (ValueId id : graph.blocks[block].ops) {
      Op& op = graph.ops[id];
      replacements.ResolveAll(op.operands);
      FoldIntegers(graph, op);
      NarrowFinitenessTest(graph, op);
      if (const ValueId same = Identity(graph, op); same != kNone) {
        replacements.Replace(id, same);
        changed = true;
      }
      changed |= FoldSwitch(graph, op);
      for (const Edge& arm : op.arms) taken[arm.target].push_back(&arm);
    }
  }
  return changed;
}

// By now a block with one incoming edge has no parameters.
void MergeBlocks(Graph& graph, const Cfg& cfg) {
  const std::vector<int> edges = IncomingEdgeCounts(graph, cfg);
  for (BlockId id : cfg.order) {
    Block& block = graph.blocks[id];
    while (!block.ops.empty() && graph.Terminator(id).code == Opcode::kJump) {
      const BlockId target = graph.Terminator(id).arms[0].target;
      if (edges[target] != 1) break;
      const Block next = std::exchange(graph.blocks[target], {});
      block.ops.pop_back();
      block.ops.insert(block.ops.end(), next.ops.begin(), next.ops.end());
    }
  }
}

}  // namespace

void Simplify(Graph& graph) {
  Cfg cfg(graph);
  while (true) {
    Replacements replacements(graph);
    const bool lost_params = ReplaceRedundantParams(graph, cfg, replacements);
    const bool applied_rules = ApplyRules(graph, cfg, replacements);
    if (lost_params || applied_rules) replacements.Apply(graph, cfg);
    if (!applied_rules) break;
    cfg = Cfg(graph);
  }
  MergeBlocks(graph, cfg);
  for (size_t block = 0; block < graph.blocks.size(); ++block) {
    if (cfg.position[block] == kNone) graph.blocks[block] = {};
  }
}

}  // namespace seamjit::ir
