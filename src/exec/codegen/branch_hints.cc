#include "exec/codegen/branch_hints.h"

#include "ir/branch_habit.h"

namespace seamjit::exec {
namespace {

// LLVM keeps a branch with odds of over 99 to 1. With shorter odds it may make a select, without
// which it could not vectorise a loop. A loop with a check is beyond it anyway.
constexpr int kOddsThatKeepBranch = 127;
constexpr int kOddsThatAllowSelect = 15;

}  // namespace

BranchHints::BranchHints(const ir::Graph& graph, const ir::Cfg& cfg, ModuleParts& module)
    : graph_(graph), cfg_(cfg), module_(module), has_check_(cfg.loops.size()) {
  for (const ir::BlockId block : cfg.order) {
    const int loop = cfg.loop_of[block];
    if (loop == ir::kNone) continue;
    for (const ir::ValueId id : graph.blocks[block].ops) {
      if (ir::HasEffect(graph.ops[id], ir::kExits)) has_check_[loop] = true;
    }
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

}  // namespace seamjit::exec
