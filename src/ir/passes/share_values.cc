#include "ir/passes/share_values.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/tokens.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

bool IsShareable(const Op& op) {
  const Effects pinned_reads = op.after.empty() ? kPure : kReadsAny;
  return !HasEffect(op, ~(kBorrowed | kGuarded | kExits | pinned_reads)) &&
         op.code != Opcode::kLoopEntry;
}

// What the latest writer stored, if `load` reads just that back. Otherwise kNone.
ValueId StoredValue(const Graph& graph, const std::map<Token, TokenOrigin>& origins,
                    const Op& load) {
  if (load.code != Opcode::kArrayLoad) return kNone;
  const auto origin = origins.find(load.after[0]);
  if (origin == origins.end() || origin->second.op == kNone) return kNone;
  const Op& store = graph.ops[origin->second.op];
  if (store.code != Opcode::kArrayStore || store.gives != load.after ||
      store.operands[0] != load.operands[0] || store.text != load.text) {
    return kNone;
  }
  // An element of another type than the value's was narrowed on its way.
  const ValueId value = store.operands[2];
  return graph.ops[value].type == load.type && load.text == NameOf(load.type) ? value : kNone;
}

// Hashes and compares ops by what they compute.
struct Computation {
  const Graph* graph;

  size_t operator()(ValueId id) const {
    constexpr size_t kMultiplier = 1000003;
    const Op& op = graph->ops[id];
    size_t hash = static_cast<size_t>(op.number) * kMultiplier + static_cast<size_t>(op.code);
    for (ValueId operand : op.operands) hash = hash * kMultiplier + operand;
    for (Token token : op.after) hash = hash * kMultiplier + token.version;
    return hash;
  }

  bool operator()(ValueId a, ValueId b) const {
    const auto parts = [](const Op& op) {
      return std::tie(op.code, op.type, op.number, op.operands, op.text, op.keys, op.after);
    };
    return parts(graph->ops[a]) == parts(graph->ops[b]);
  }
};

// hoist-guards tells from a guard's reason that it protects what follows, so that must survive.
bool HidesProtection(const Op& earlier, const Op& later) {
  return later.code == Opcode::kGuard && Protects(later.exit.reason) &&
         !Protects(earlier.exit.reason);
}

void MoveConstantsToEntry(Graph& graph, const Cfg& cfg) {
  std::vector<ValueId> constants;
  const auto is_constant = [&](ValueId id) { return graph.ops[id].code == Opcode::kConst; };
  for (BlockId block : cfg.order) {
    std::ranges::copy_if(graph.blocks[block].ops, std::back_inserter(constants), is_constant);
    std::erase_if(graph.blocks[block].ops, is_constant);
  }
  std::vector<ValueId>& entry = graph.blocks[0].ops;
  entry.insert(entry.begin(), constants.begin(), constants.end());
}

// The blocks in a preorder of the dominator tree.
std::vector<BlockId> DominatorPreorder(const Cfg& cfg) {
  std::vector<BlockId> order = cfg.order;
  std::ranges::sort(order, {}, [&](BlockId block) { return cfg.PreorderIndex(block); });
  return order;
}

}  // namespace

void ShareValues(Graph& graph) {
  const Cfg cfg(graph);
  MoveConstantsToEntry(graph, cfg);
  const std::vector<BlockId> home = DefiningBlocks(graph, cfg);
  const std::map<Token, TokenOrigin> origins = TokenOrigins(graph, cfg);
  Replacements replacements(graph);
  // In this order, an op that does not dominate the current block dominates no later one either.
  std::unordered_map<ValueId, ValueId, Computation, Computation> latest(
      graph.ops.size(), Computation{&graph}, Computation{&graph});
  for (BlockId block : DominatorPreorder(cfg)) {
    for (ValueId id : graph.blocks[block].ops) {
      Op& op = graph.ops[id];
      replacements.ResolveAll(op.operands);
      if (!IsShareable(op)) continue;
      if (const ValueId stored = StoredValue(graph, origins, op); stored != kNone) {
        replacements.Replace(id, stored);
        continue;
      }
      ValueId& earlier = latest.try_emplace(id, id).first->second;
      if (!cfg.Dominates(home[earlier], block)) earlier = id;
      if (!HidesProtection(graph.ops[earlier], op)) replacements.Replace(id, earlier);
    }
  }
  replacements.Apply(graph, cfg);
}

}  // namespace seamjit::ir
