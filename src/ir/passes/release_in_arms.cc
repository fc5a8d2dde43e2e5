#include "ir/passes/release_in_arms.h"

#include <algorithm>
#include <array>

#include "ir/analysis/cfg.h"
#include "ir/analysis/liveness.h"

namespace seamjit::ir {
namespace {

constexpr auto kArrayFacts =
    std::to_array<std::string_view>({"dtype", "itemsize", "nbytes", "ndim", "shape", "size"});
constexpr auto kComputingMethods = std::to_array<std::string_view>(
    {"all", "any", "argmax", "argmin", "astype", "copy", "cumprod", "cumsum", "dot", "item", "max",
     "mean", "min", "prod", "std", "sum", "tolist", "trace", "var"});

bool IsComputingMethod(const Op& op) {
  return op.code == Opcode::kPyGetAttr && std::ranges::count(kComputingMethods, op.text) != 0;
}

bool IsArithmetic(Opcode code) {
  return code == Opcode::kPyUnary || code == Opcode::kPyBinary || code == Opcode::kPyCompare ||
         code == Opcode::kMatMul;
}

bool IsInNumPy(const Graph& graph, const Op& op) {
  if (op.code == Opcode::kPyGetAttr) return IsInNumPy(graph, graph.ops[op.operands[0]]);
  return op.code == Opcode::kGlobalLoad && (op.text == "np" || op.text == "numpy");
}

bool GivesFreshValue(const Graph& graph, const Op& op) {
  if (op.code != Opcode::kPyCall) {
    return IsArithmetic(op.code) || op.code == Opcode::kPyInPlace || op.code == Opcode::kUnbound;
  }
  const Op& callee = graph.ops[op.operands[0]];
  // np.asarray and its like give their argument back.
  return IsComputingMethod(callee) || (IsInNumPy(graph, callee) && !callee.text.starts_with("as"));
}

enum class ArrayUse : uint8_t { kReads, kPassesOn, kExposes };

// What `op` does with an array in operand `index`. One that it passes on is reached by its result.
ArrayUse UseOfArray(const Graph& graph, const Op& op, size_t index) {
  switch (op.code) {
    case Opcode::kPyTruth:
    case Opcode::kPyIs:
    case Opcode::kReturn:
      return ArrayUse::kReads;
    case Opcode::kPyTuple:
      return ArrayUse::kPassesOn;
    case Opcode::kPyInPlace:
    case Opcode::kPyGetItem:
      return index == 0 ? ArrayUse::kPassesOn : ArrayUse::kReads;
    case Opcode::kPySetItem:
      return index < 2 ? ArrayUse::kReads : ArrayUse::kExposes;
    case Opcode::kPyGetAttr:
      if (std::ranges::count(kArrayFacts, op.text) != 0) return ArrayUse::kReads;
      return IsComputingMethod(op) || op.text == "T" ? ArrayUse::kPassesOn : ArrayUse::kExposes;
    case Opcode::kPyCall:
      if (index != 0) return ArrayUse::kExposes;
      // With copy=False, astype may give the array itself.
      return graph.ops[op.operands[0]].text == "astype" ? ArrayUse::kPassesOn : ArrayUse::kReads;
    default:
      return IsArithmetic(op.code) ? ArrayUse::kReads : ArrayUse::kExposes;
  }
}

// The locals whose arrays nothing outside the function can have seen.
std::vector<int> PrivateLocals(const Graph& graph, const Cfg& cfg, const Liveness& liveness) {
  // Values and locals are numbered as in a LiveSet.
  const int first_local = static_cast<int>(graph.ops.size());
  std::vector<std::vector<int>> sources(first_local + graph.locals.size());
  std::vector<int> exposed;
  LiveSet is_foreign = liveness.In(0);
  for (BlockId block : cfg.order) {
    for (ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      const int local = first_local + static_cast<int>(op.number);
      if (op.code == Opcode::kLocalLoad || op.code == Opcode::kLocalPeek) {
        sources[id].push_back(local);
      } else if (op.code == Opcode::kLocalStore) {
        sources[local].push_back(op.operands[0]);
        if (!GivesFreshValue(graph, graph.ops[op.operands[0]])) is_foreign[local] = true;
        continue;
      }
      for (size_t i = 0; i < op.operands.size(); ++i) {
        const ArrayUse use = UseOfArray(graph, op, i);
        if (use == ArrayUse::kPassesOn) sources[id].push_back(op.operands[i]);
        if (use == ArrayUse::kExposes) exposed.push_back(op.operands[i]);
      }
      for (const Edge& arm : op.arms) {
        for (size_t i = 0; i < arm.arguments.size(); ++i) {
          sources[graph.blocks[arm.target].params[i]].push_back(arm.arguments[i]);
        }
      }
    }
  }
  while (!exposed.empty()) {
    const int id = exposed.back();
    exposed.pop_back();
    is_foreign[id] = true;
    exposed.insert(exposed.end(), sources[id].begin(), sources[id].end());
    sources[id].clear();
  }
  std::vector<int> locals;
  for (int local = 0; local < std::ssize(graph.locals); ++local) {
    if (!is_foreign[first_local + local]) locals.push_back(local);
  }
  return locals;
}

}  // namespace

void ReleaseInArms(Graph& graph) {
  const Cfg cfg(graph);
  const Liveness liveness(graph, cfg);
  const size_t first_local = graph.ops.size();
  const std::vector<int> locals = PrivateLocals(graph, cfg, liveness);
  for (BlockId block : cfg.order) {
    // Of the branches that lead here, this is the one that every path has passed.
    const BlockId from = cfg.dominator[block];
    if (from == kNone || cfg.IsHeader(block)) continue;
    if (std::ranges::count(graph.Terminator(from).arms, block, &Edge::target) == 0) continue;
    for (int local : locals) {
      const size_t id = first_local + local;
      if (!liveness.Out(from)[id] || liveness.In(block)[id]) continue;
      const ValueId release = graph.Add({.code = Opcode::kLocalRelease,
                                         .number = local,
                                         .text = graph.locals[local],
                                         .span = graph.Terminator(from).span});
      graph.blocks[block].ops.insert(graph.blocks[block].ops.begin(), release);
    }
  }
}

}  // namespace seamjit::ir
