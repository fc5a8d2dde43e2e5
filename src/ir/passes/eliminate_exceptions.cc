#include "ir/passes/eliminate_exceptions.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "ir/analysis/cfg.h"

namespace seamjit::ir {
namespace {

class ExceptionEliminator {
 public:
  explicit ExceptionEliminator(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        home_(DefiningBlocks(graph, cfg_)),
        fate_(graph.blocks.size()) {}

  void Run() {
    for (const BlockId block : std::views::reverse(cfg_.order)) {
      const std::optional<Exit> fate = FateOf(block);
      if (fate && ChecksShare(block, *fate)) fate_[block] = fate;
    }
    for (const BlockId block : cfg_.order) {
      if (graph_.Terminator(block).code == Opcode::kSwitch && !TryGuard(block, 0))
        TryGuard(block, 1);
    }
  }

 private:
  // The exit in which every path from the start of `block` ends, with no effect on the way.
  [[nodiscard]] std::optional<Exit> FateOf(BlockId block) const {
    const bool has_effect = std::ranges::any_of(graph_.blocks[block].ops, [&](ValueId id) {
      return HasEffect(graph_.ops[id], kWritesAny & ~Writes(kWords));
    });
    const Op& end = graph_.Terminator(block);
    if (has_effect) return std::nullopt;
    if (end.code == Opcode::kExit) {
      const bool qualifies =
          end.exit.reason == Reason::kRaise || end.exit.reason == Reason::kUnreached;
      return qualifies ? std::optional(end.exit) : std::nullopt;
    }
    std::optional<Exit> fate;
    for (const Edge& arm : end.arms) {
      const std::optional<Exit>& next = fate_[arm.target];
      if (!next || (fate && fate->snapshot != next->snapshot)) return std::nullopt;
      if (!fate || next->reason == Reason::kUnreached) fate = next;
    }
    return fate;
  }

  // A check on the way can be skipped only if CPython will make it again.
  [[nodiscard]] bool ChecksShare(BlockId block, const Exit& exit) const {
    return std::ranges::all_of(graph_.blocks[block].ops, [&](ValueId id) {
      return !HasEffect(graph_.ops[id], kExits) || graph_.ops[id].exit.snapshot == exit.snapshot;
    });
  }

  ValueId Insert(BlockId block, Op op) {
    op.span = graph_.Terminator(block).span;
    const ValueId id = graph_.Add(std::move(op));
    graph_.blocks[block].ops.insert(graph_.blocks[block].ops.end() - 1, id);
    return id;
  }

  // A comparison of integers stays one, so that its range can be tested ahead of a loop.
  ValueId Negation(BlockId block, ValueId condition) {
    const Op op = graph_.ops[condition];
    if (op.code == Opcode::kIntLt || op.code == Opcode::kIntLe) {
      return Insert(block, {.code = op.code == Opcode::kIntLt ? Opcode::kIntLe : Opcode::kIntLt,
                            .type = Type::kBool,
                            .operands = {op.operands[1], op.operands[0]}});
    }
    const ValueId truth = Insert(block, {.code = Opcode::kConst, .type = Type::kBool, .number = 1});
    return Insert(block,
                  {.code = Opcode::kIntXor, .type = Type::kBool, .operands = {condition, truth}});
  }

  bool TryGuard(BlockId block, size_t doomed_arm) {
    const Op branch = graph_.Terminator(block);
    std::optional<Exit> exit = fate_[branch.arms[doomed_arm].target];
    const auto is_available = [&](ValueId value) { return cfg_.Dominates(home_[value], block); };
    if (!exit || !std::ranges::all_of(graph_.snapshots[exit->snapshot].values, is_available))
      return false;
    exit->may_hoist &= exit->reason == Reason::kRaise;
    const ValueId holds =
        doomed_arm == 0 ? Negation(block, branch.operands[0]) : branch.operands[0];
    Insert(block, {.code = Opcode::kGuard, .operands = {holds}, .exit = *exit});
    graph_.ops[graph_.blocks[block].ops.back()] = {
        .code = Opcode::kJump, .arms = {branch.arms[1 - doomed_arm]}, .span = branch.span};
    return true;
  }

  Graph& graph_;
  const Cfg cfg_;
  const std::vector<BlockId> home_;
  std::vector<std::optional<Exit>> fate_;  // By block.
};

}  // namespace

void EliminateExceptions(Graph& graph) { ExceptionEliminator(graph).Run(); }

}  // namespace seamjit::ir
