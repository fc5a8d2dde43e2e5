#include "ir/passes/fold.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"

namespace seamjit::ir {
namespace {

// A constant's number, or one of the two below. A fact only moves from unseen towards varying.
using Fact = int64_t;
constexpr Fact kUnseen = -1;
constexpr Fact kVarying = -2;

// Assumes that a block never runs, and that a value is constant, until it finds otherwise. So a
// constant survives a loop, and a store in a dead arm spoils nothing.
class Folder {
 public:
  Folder(Graph& graph, Evaluator& evaluator)
      : graph_(graph),
        evaluator_(evaluator),
        values_(graph.ops.size(), kUnseen),
        locals_on_entry_(graph.blocks.size()) {}

  void Analyse() {
    const Cfg cfg(graph_);
    EnterFromOutside(0, Locals(graph_.locals.size(), kVarying));
    while (std::exchange(changed_, false)) {
      for (const BlockId block : cfg.order) {
        if (IsReached(block)) Visit(block);
      }
    }
  }

  void Rewrite() {
    for (BlockId block = 0; block < std::ssize(graph_.blocks); ++block) {
      if (!IsReached(block)) graph_.blocks[block] = {};
      for (const ValueId id : graph_.blocks[block].ops) RewriteOp(id);
    }
    RemoveLeftovers();
  }

 private:
  using Locals = std::vector<Fact>;

  [[nodiscard]] bool IsReached(BlockId block) const { return locals_on_entry_[block].has_value(); }

  void Meet(Fact& fact, Fact other) {
    const Fact met = fact == kUnseen || fact == other ? other : kVarying;
    changed_ |= std::exchange(fact, met) != met;
  }

  void Enter(BlockId block, const Locals& locals) {
    std::optional<Locals>& known = locals_on_entry_[block];
    if (!known) {
      known = locals;
      changed_ = true;
    }
    for (size_t i = 0; i < locals.size(); ++i) Meet((*known)[i], locals[i]);
  }

  // The entry or a handler, whose parameters no edge fills.
  void EnterFromOutside(BlockId block, const Locals& locals) {
    Enter(block, locals);
    for (const ValueId param : graph_.blocks[block].params) Meet(values_[param], kVarying);
  }

  void Visit(BlockId block) {
    Locals locals = *locals_on_entry_[block];
    // An interrupt may come at any op, so the handler sees every state that the block goes through.
    const BlockId handler = graph_.blocks[block].handler;
    if (handler != kNone) EnterFromOutside(handler, locals);
    for (const ValueId id : graph_.blocks[block].ops) {
      const Op& op = graph_.ops[id];
      if (op.code == Opcode::kLocalStore) {
        locals[op.number] = values_[op.operands[0]];
        if (handler != kNone) Enter(handler, locals);
      } else if (op.type != Type::kVoid) {
        Meet(values_[id], ResultOf(id, locals));
      }
    }
    for (const Edge& arm : PossibleArms(graph_.Terminator(block))) {
      Enter(arm.target, locals);
      for (size_t i = 0; i < arm.arguments.size(); ++i) {
        Meet(values_[graph_.blocks[arm.target].params[i]], values_[arm.arguments[i]]);
      }
    }
  }

  Fact ResultOf(ValueId id, const Locals& locals) {
    const Op& op = graph_.ops[id];
    if (op.code == Opcode::kLocalLoad || op.code == Opcode::kLocalPeek) return locals[op.number];
    if (op.code == Opcode::kObject) {
      texts_.try_emplace(op.number, op.text);
      return op.number;
    }
    std::vector<Fact> operands;
    for (const ValueId operand : op.operands) operands.push_back(values_[operand]);
    if (operands.empty() || std::ranges::count(operands, kVarying) != 0) return kVarying;
    // Operands that are still constant are the same as last time.
    if (values_[id] != kUnseen) return values_[id];
    const std::optional<Evaluator::Constant> result = evaluator_.Evaluate(op, operands);
    if (!result) return kVarying;
    texts_.try_emplace(result->number, result->text);
    return result->number;
  }

  std::span<const Edge> PossibleArms(const Op& terminator) {
    const std::span<const Edge> arms = terminator.arms;
    if (arms.size() < 2 || values_[terminator.operands[0]] == kVarying) return arms;
    return arms.subspan(evaluator_.ArmTaken(terminator, values_[terminator.operands[0]]), 1);
  }

  void RewriteOp(ValueId id) {
    Op& op = graph_.ops[id];
    if (const Fact fact = values_[id]; fact >= 0) {
      op = {.code = Opcode::kObject,
            .type = Type::kObject,
            .number = fact,
            .text = texts_.at(fact),
            .span = op.span};
    } else if (const auto arms = PossibleArms(op); arms.size() < op.arms.size()) {
      op = {.code = Opcode::kJump, .arms = {arms[0]}, .span = op.span};
    }
  }

  // The constants that nothing uses any more, and the records of scripts in dead arms.
  void RemoveLeftovers() {
    std::vector<bool> kept(graph_.ops.size());
    for (const Block& block : graph_.blocks) {
      for (const ValueId id : block.ops) {
        if (graph_.ops[id].code != Opcode::kObject) kept[id] = true;
        graph_.ForEachUse(graph_.ops[id], [&](ValueId used) { kept[used] = true; });
      }
    }
    for (Block& block : graph_.blocks) {
      std::erase_if(block.ops, [&](ValueId id) { return !kept[id]; });
    }
    std::erase_if(graph_.fallbacks, [&](const FallbackRecord& record) { return !kept[record.op]; });
  }

  Graph& graph_;
  Evaluator& evaluator_;
  std::vector<Fact> values_;
  std::vector<std::optional<Locals>> locals_on_entry_;  // By block.
  std::map<Fact, std::string> texts_;
  bool changed_ = false;
};

}  // namespace

void Fold(Graph& graph, Evaluator& evaluator) {
  Folder folder(graph, evaluator);
  folder.Analyse();
  folder.Rewrite();
}

}  // namespace seamjit::ir
