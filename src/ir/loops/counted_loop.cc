#include "ir/loops/counted_loop.h"

#include <algorithm>

namespace seamjit::ir {
namespace {

// Neither form of the addition wraps, so the counter only ever grows.
bool IsSuccessorOf(const Graph& graph, ValueId value, ValueId param) {
  const Op& op = graph.ops[value];
  if (op.code != Opcode::kIntAddExact && op.code != Opcode::kIntAddChecked) return false;
  return (op.operands[0] == param && graph.IntegerOf(op.operands[1]) == 1) ||
         (op.operands[1] == param && graph.IntegerOf(op.operands[0]) == 1);
}

bool IsCounter(const Graph& graph, const Loop& loop, size_t index) {
  const ValueId param = graph.blocks[loop.header].params[index];
  if (graph.ops[param].type != Type::kI64) return false;
  return std::ranges::all_of(loop.latches, [&](BlockId latch) {
    return std::ranges::all_of(graph.Terminator(latch).arms, [&](const Edge& arm) {
      return arm.target != loop.header || IsSuccessorOf(graph, arm.arguments[index], param);
    });
  });
}

}  // namespace

bool DominatesLatches(const Cfg& cfg, int loop, BlockId block) {
  return std::ranges::all_of(cfg.loops[loop].latches,
                             [&](BlockId latch) { return cfg.Dominates(block, latch); });
}

std::optional<CountedLoop> FindCountedLoop(const Graph& graph, const Cfg& cfg,
                                           const std::vector<BlockId>& home, int loop,
                                           const Edge& entry) {
  CountedLoop counted;
  const std::vector<ValueId>& params = graph.blocks[cfg.loops[loop].header].params;
  for (size_t i = 0; i < params.size(); ++i) {
    if (IsCounter(graph, cfg.loops[loop], i)) {
      counted.counters.push_back({.param = params[i], .first = entry.arguments[i]});
    }
  }

  const auto stays = [&](const Edge& arm) { return cfg.Contains(loop, arm.target); };
  const auto as_test = [&](BlockId block) -> std::optional<CountedTest> {
    const Op& branch = graph.Terminator(block);
    if (branch.code != Opcode::kSwitch || !stays(branch.arms[0])) return std::nullopt;
    const Op& condition = graph.ops[branch.operands[0]];
    if (condition.code != Opcode::kIntLt) return std::nullopt;
    const auto counter =
        std::ranges::find(counted.counters, condition.operands[0], &Counter::param);
    const ValueId bound = condition.operands[1];
    if (counter == counted.counters.end() || cfg.Contains(loop, home[bound]) ||
        !DominatesLatches(cfg, loop, block)) {
      return std::nullopt;
    }
    return CountedTest{.block = block, .first = counter->first, .bound = bound};
  };
  for (BlockId block : cfg.loops[loop].blocks) {
    if (std::ranges::all_of(graph.Terminator(block).arms, stays)) continue;
    if (const std::optional<CountedTest> test = as_test(block)) {
      counted.tests.push_back(*test);
    } else {
      counted.has_other_ways_out = true;
    }
  }
  if (counted.tests.empty()) return std::nullopt;
  return counted;
}

std::optional<int64_t> ConstantTrips(const Graph& graph, std::span<const CountedTest> tests) {
  std::optional<int64_t> fewest;
  for (const CountedTest& test : tests) {
    const std::optional<int64_t> first = graph.IntegerOf(test.first);
    const std::optional<int64_t> bound = graph.IntegerOf(test.bound);
    int64_t trips = 0;
    if (!first || !bound || __builtin_sub_overflow(*bound, *first, &trips)) continue;
    fewest = std::clamp<int64_t>(trips, 0, fewest.value_or(INT64_MAX));
  }
  return fewest;
}

}  // namespace seamjit::ir
