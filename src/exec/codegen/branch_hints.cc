#include "exec/codegen/branch_hints.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ir/branch_habit.h"
#include "ir/counted_loop.h"

namespace seamjit::exec {
namespace {

// LLVM keeps a branch with odds of over 99 to 1. With shorter odds it may make a select, without
// which it could not vectorise a loop. A loop with a check is beyond it anyway.
constexpr int kOddsThatKeepBranch = 127;
constexpr int kOddsThatAllowSelect = 15;

// LLVM will not unroll a loop around another unasked, though that may fix the inner one's length.
constexpr int64_t kMaxHintedTrips = 9;
constexpr int64_t kMaxHintedOps = 640;

std::optional<int64_t> TripsOfLoop(const ir::Graph& graph, const ir::Cfg& cfg,
                                   const std::vector<ir::BlockId>& home, int loop) {
  const ir::Loop& shape = cfg.loops[loop];
  if (shape.header == 0 || cfg.predecessors[shape.header].size() != shape.latches.size() + 1)
    return std::nullopt;
  const ir::Op& entry = graph.Terminator(cfg.dominator[shape.header]);
  if (entry.code != ir::Opcode::kJump) return std::nullopt;
  const auto counted = ir::FindCountedLoop(graph, cfg, home, loop, entry.arms[0]);
  return counted ? ir::ConstantTrips(graph, counted->tests) : std::nullopt;
}

}  // namespace

BranchHints::BranchHints(const ir::Graph& graph, const ir::Cfg& cfg, ModuleParts& module)
    : graph_(graph), cfg_(cfg), module_(module), has_check_(cfg.loops.size()) {
  const std::vector<ir::BlockId> home = ir::DefiningBlocks(graph, cfg);
  // By loop: its ops, with those of its inner loops once they are unrolled.
  std::vector<int64_t> sizes(cfg.loops.size());
  for (const ir::BlockId block : cfg.order) {
    const int loop = cfg.loop_of[block];
    if (loop == ir::kNone) continue;
    for (const ir::ValueId id : graph.blocks[block].ops) {
      const ir::Op& op = graph.ops[id];
      if (ir::HasEffect(op, ir::kExits)) has_check_[loop] = true;
      // Beside a call, unrolling gains nothing.
      const bool calls =
          ir::HasEffect(op, ir::kCallsRuntime | ir::kAllocates | ir::Writes(ir::kHeap));
      sizes[loop] += calls && op.code != ir::Opcode::kKeep ? kMaxHintedOps : 1;
    }
  }
  for (int loop = static_cast<int>(cfg.loops.size()) - 1; loop >= 0; --loop) {
    const int64_t trips = TripsOfLoop(graph, cfg, home, loop).value_or(INT64_MAX);
    const bool is_outer = std::ranges::count(cfg.loops, loop, &ir::Loop::parent) != 0;
    if (is_outer && trips <= kMaxHintedTrips && trips * sizes[loop] <= kMaxHintedOps) {
      sizes[loop] *= trips;
      unrolled_[cfg.loops[loop].header] = module.Unrolls();
    }
    if (cfg.loops[loop].parent != ir::kNone) sizes[cfg.loops[loop].parent] += sizes[loop];
  }
}

std::string BranchHints::ForSwitch(ir::BlockId block) {
  const ir::Op& branch = graph_.Terminator(block);
  if (branch.number != 0) return module_.RarelyTakes(branch.number == 1 ? 0 : 1);
  if (branch.text.empty()) return "";
  if (branch.text == ir::kErratic) return module_.Unpredictable();
  const int loop = cfg_.loop_of[block];
  const int odds =
      loop != ir::kNone && has_check_[loop] ? kOddsThatKeepBranch : kOddsThatAllowSelect;
  return branch.text == ir::kMostlyFirst ? module_.Weighs(odds, 1) : module_.Weighs(1, odds);
}

std::string BranchHints::ForJump(ir::BlockId from, ir::BlockId target) const {
  const auto hint = unrolled_.find(target);
  return hint != unrolled_.end() && cfg_.Dominates(target, from) ? hint->second : "";
}

}  // namespace seamjit::exec
