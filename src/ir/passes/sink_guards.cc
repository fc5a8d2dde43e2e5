#include "ir/passes/sink_guards.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"

namespace seamjit::ir {
namespace {

// The parameter that `value` adds to, and then replaces on every way round. Or kNone.
ValueId SumAdvancedBy(const Graph& graph, const Loop& loop, ValueId value) {
  const Op& op = graph.ops[value];
  if (op.code != Opcode::kFloatAdd && op.code != Opcode::kFloatSub) return kNone;
  const std::vector<ValueId>& params = graph.blocks[loop.header].params;
  for (size_t i = 0; i < params.size(); ++i) {
    const auto replaces = [&](BlockId latch) {
      return std::ranges::all_of(graph.Terminator(latch).arms, [&](const Edge& arm) {
        return arm.target != loop.header || arm.arguments[i] == value;
      });
    };
    if (std::ranges::count(op.operands, params[i]) != 0 &&
        std::ranges::all_of(loop.latches, replaces)) {
      return params[i];
    }
  }
  return kNone;
}

// One guard may test several values, added up from the left. False if one is not such a sum.
bool CollectSums(const Graph& graph, const Loop& loop, ValueId tested, std::set<ValueId>& sums) {
  for (;; tested = graph.ops[tested].operands[0]) {
    const Op& op = graph.ops[tested];
    const ValueId whole = SumAdvancedBy(graph, loop, tested);
    if (whole != kNone) {
      sums.insert(whole);
      return true;
    }
    if (op.code != Opcode::kFloatAdd || op.text != kGathers) return false;
    const ValueId last = SumAdvancedBy(graph, loop, op.operands[1]);
    if (last == kNone) return false;
    sums.insert(last);
  }
}

bool TestsFiniteness(const Graph& graph, const Op& op) {
  return op.code == Opcode::kGuard && op.exit.reason == Reason::kNotFinite &&
         graph.ops[op.operands[0]].code == Opcode::kFloatIsFinite;
}

void SinkGuardsOf(Graph& graph, const Loop& loop, int32_t snapshot) {
  std::set<ValueId> sums;
  std::vector<ValueId> guards;
  for (const BlockId block : loop.blocks) {
    for (const ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      if (!HasEffect(op, ~(kReadsAny | kGuarded | kBorrowed | kTerminator))) continue;
      if (!TestsFiniteness(graph, op) ||
          !CollectSums(graph, loop, graph.ops[op.operands[0]].operands[0], sums)) {
        return;
      }
      guards.push_back(id);
    }
  }
  if (guards.empty()) return;
  for (const BlockId block : loop.blocks) {
    std::erase_if(graph.blocks[block].ops,
                  [&](ValueId id) { return std::ranges::count(guards, id) != 0; });
  }
  Op guard = graph.ops[guards[0]];
  guard.exit.snapshot = snapshot;
  const BlockId after = graph.AddBlock();
  for (const ValueId sum : sums) {
    guard.operands = {graph.Append(
        after, {.code = Opcode::kFloatIsFinite, .type = Type::kBool, .operands = {sum}})};
    graph.Append(after, guard);
  }
  const Edge done = std::exchange(graph.Terminator(loop.header).arms[1], {after});
  graph.Append(after, {.code = Opcode::kJump, .arms = {done}});
  graph.remarks.push_back({guard.span, "a sum is checked once, after its loop"});
}

}  // namespace

void SinkGuards(Graph& graph) {
  const Cfg cfg(graph);
  std::vector<BlockId> home = DefiningBlocks(graph, cfg);
  std::vector<std::pair<int, int32_t>> candidates;
  for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
    if (std::ranges::count(cfg.loops, loop, &Loop::parent) != 0) continue;
    const std::optional<Preheader> preheader = Preheader::Of(graph, cfg, home, loop);
    if (!preheader) continue;
    const auto counted = FindCountedLoop(graph, cfg, home, loop, preheader->entry());
    if (counted && !counted->has_other_ways_out && counted->tests.size() == 1 &&
        counted->tests[0].block == cfg.loops[loop].header) {
      candidates.emplace_back(loop, preheader->exit().snapshot);
    }
  }
  for (const auto& [loop, snapshot] : candidates) SinkGuardsOf(graph, cfg.loops[loop], snapshot);
}

}  // namespace seamjit::ir
