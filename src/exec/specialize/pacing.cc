#include "exec/specialize/pacing.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/analysis/cfg.h"

namespace seamjit::exec::specialize {
namespace {

// Functions of the runtime that go through a whole container, string or number, by how they start.
constexpr auto kLongFunctions =
    std::to_array<std::string_view>({"AppendString",       "BigIntegerRemainder",
                                     "CallStringMethod",   "CombineBigIntegers",
                                     "ConcatenateStrings", "DrawMany",
                                     "DrawOrder",          "Heapify",
                                     "ListAssignSlice",    "ListClear",
                                     "ListExtend",         "ListFromIterable",
                                     "ListInsert",         "ListRemoveAt",
                                     "ListReverse",        "ListSort",
                                     "RepeatString",       "Scan",
                                     "Sequence",           "SliceString",
                                     "SortedFromIterable", "StringContains",
                                     "TupleFromIterable",  "power_modulo"});

// Most ops of a graph are gone after its passes, or take no time beside the others.
constexpr int64_t kOpsPerFuel = 8;
constexpr int64_t kOpsPerLibraryCall = 64;

struct Lap {
  int64_t own_ops = 0;  // Those of inner loops pay at their own safepoints.
  bool may_take_long = false;
};

}  // namespace

bool MayTakeLong(const ir::Op& op) {
  using ir::Opcode;
  if (op.code == Opcode::kRunPure || op.code == Opcode::kRunHarmless ||
      op.code == Opcode::kCallOpaque || op.code == Opcode::kCallC) {
    return true;
  }
  constexpr std::string_view kPrefix = "seamjit_";
  const std::string_view name = op.text;
  return name.starts_with(kPrefix) && std::ranges::any_of(kLongFunctions, [&](auto start) {
           return name.substr(kPrefix.size()).starts_with(start);
         });
}

void PaceSafepoints(ir::Graph& graph) {
  const ir::Cfg cfg(graph);
  // The graph itself comes first, since a recursive one goes round too.
  std::vector<Lap> laps(cfg.loops.size() + 1);
  for (const ir::BlockId block : cfg.order) {
    for (const ir::ValueId id : graph.blocks[block].ops) {
      const ir::Op& op = graph.ops[id];
      laps[cfg.loop_of[block] + 1].own_ops +=
          op.code == ir::Opcode::kCallMath ? kOpsPerLibraryCall : 1;
      if (!MayTakeLong(op)) continue;
      laps[0].may_take_long = true;
      for (int loop = cfg.loop_of[block]; loop != ir::kNone; loop = cfg.loops[loop].parent)
        laps[loop + 1].may_take_long = true;
    }
  }
  for (const ir::BlockId block : cfg.order) {
    std::vector<ir::ValueId>& ops = graph.blocks[block].ops;
    const auto found = std::ranges::find_if(ops, [&](ir::ValueId id) {
      return graph.ops[id].code == ir::Opcode::kSafepoint ||
             graph.ops[id].code == ir::Opcode::kSpendFuel;
    });
    if (found == ops.end()) continue;
    const ir::ValueId spender = *found;
    const Lap& lap = laps[cfg.loop_of[block] + 1];
    if (lap.may_take_long && graph.ops[spender].code == ir::Opcode::kSafepoint)
      graph.ops[spender].text = ir::kTimedSafepoint;
    const int64_t cost = graph.IntegerOf(graph.ops[spender].operands[0]).value_or(0);
    const int64_t least = lap.own_ops / kOpsPerFuel;
    if (cost == 0 || cost >= least) continue;
    const ir::ValueId raised =
        graph.Add({.code = ir::Opcode::kConst, .type = ir::Type::kI64, .number = least});
    ops.insert(found, raised);
    graph.ops[spender].operands = {raised};
  }
}

}  // namespace seamjit::exec::specialize
