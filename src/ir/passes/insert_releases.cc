#include "ir/passes/insert_releases.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/liveness.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

using Values = std::vector<ValueId>;

// What taking an edge does to reference counts.
struct Transfer {
  Values retains;
  Values releases;
};

class ReleaseInserter {
 public:
  explicit ReleaseInserter(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        liveness_(graph, cfg_),
        edge_counts_(IncomingEdgeCounts(graph, cfg_)),
        on_entry_(graph.blocks.size()),
        last_user_(graph.ops.size(), kNone) {}

  void Run() {
    for (BlockId block : cfg_.order) RewriteBlock(block);
  }

 private:
  // A constant of object type is null.
  [[nodiscard]] bool IsCounted(ValueId value) const {
    return graph_.ops[value].type == Type::kObject && graph_.ops[value].code != Opcode::kConst;
  }

  [[nodiscard]] bool IsOwned(ValueId value) const {
    return IsCounted(value) && !HasEffect(graph_.ops[value], kBorrowed);
  }

  void Emit(BlockId block, Opcode code, const Values& values) {
    for (ValueId value : values) graph_.Append(block, {.code = code, .operands = {value}});
  }

  void Emit(BlockId block, const Transfer& transfer) {
    Emit(block, Opcode::kRetain, transfer.retains);
    Emit(block, Opcode::kRelease, transfer.releases);
  }

  // Takes from `held` the references that can be given away, and lists those that must be made.
  template <typename Predicate>
  Values HandOver(const Values& values, Values& held, Predicate is_needed_later) const {
    Values retains;
    for (ValueId value : values) {
      if (IsCounted(value) && (is_needed_later(value) || std::erase(held, value) == 0)) {
        retains.push_back(value);
      }
    }
    return retains;
  }

  // By position in `ops`: whether a later `word` reads what is in the words just before that op.
  [[nodiscard]] std::vector<bool> WordsAwaited(const Values& ops) const {
    std::vector<bool> awaited(ops.size() + 1);
    for (size_t i = ops.size(); i-- > 0;) {
      const Op& op = graph_.ops[ops[i]];
      awaited[i] = op.code == Opcode::kWord || (awaited[i + 1] && !HasEffect(op, Writes(kWords)));
    }
    return awaited;
  }

  void RewriteBlock(BlockId block) {
    const Values ops = std::exchange(graph_.blocks[block].ops, {});
    for (ValueId id : ops) {
      graph_.ForEachUse(graph_.ops[id], [&](ValueId value) { last_user_[value] = id; });
    }
    Emit(block, Opcode::kRetain, on_entry_[block].retains);
    dying_ = on_entry_[block].releases;
    held_ = liveness_.Inherited(block);
    std::erase_if(held_, [&](ValueId value) { return !IsOwned(value); });
    std::ranges::sort(held_);
    for (ValueId param : graph_.blocks[block].params) {
      if (IsOwned(param)) (liveness_.In(block)[param] ? held_ : dying_).push_back(param);
    }

    const std::vector<bool> words_awaited = WordsAwaited(ops);
    for (size_t i = 0; i < ops.size(); ++i) {
      if (!words_awaited[i]) Emit(block, Opcode::kRelease, std::exchange(dying_, {}));
      if (graph_.ops[ops[i]].arms.empty()) {
        RewriteOp(block, ops[i]);
      } else {
        RewriteBranch(block, ops[i]);
      }
    }
  }

  void RewriteOp(BlockId block, ValueId id) {
    const LiveSet& live_out = liveness_.Out(block);
    const auto is_needed_later = [&](ValueId value) {
      return live_out[value] || last_user_[value] != id;
    };
    if (Op& op = graph_.ops[id]; HasEffect(op, kExits)) {
      op.exit.releases = dying_;
      op.exit.releases.insert(op.exit.releases.end(), held_.begin(), held_.end());
    }
    if (HasEffect(graph_.ops[id], kConsumes)) {
      Emit(block, Opcode::kRetain, HandOver(graph_.ops[id].operands, held_, is_needed_later));
    }
    graph_.blocks[block].ops.push_back(id);
    graph_.ForEachUse(graph_.ops[id], [&](ValueId value) {
      if (IsOwned(value) && !is_needed_later(value) && std::erase(held_, value) != 0) {
        dying_.push_back(value);
      }
    });
    if (!IsOwned(id)) return;
    if (IsPure(graph_.ops[id])) Emit(block, Opcode::kRetain, {id});
    (live_out[id] || last_user_[id] != kNone ? held_ : dying_).push_back(id);
  }

  [[nodiscard]] Transfer TransferAlong(const Edge& arm) const {
    const Values& params = graph_.blocks[arm.target].params;
    const auto is_needed_later = [&](ValueId value) {
      return liveness_.In(arm.target)[value] && std::ranges::count(params, value) == 0;
    };
    Transfer transfer{.retains = {}, .releases = held_};
    transfer.retains = HandOver(arm.arguments, transfer.releases, is_needed_later);
    std::erase_if(transfer.releases, is_needed_later);
    return transfer;
  }

  void RewriteBranch(BlockId block, ValueId id) {
    std::vector<Edge> arms = std::move(graph_.ops[id].arms);
    for (Edge& arm : arms) {
      Transfer transfer = TransferAlong(arm);
      if (transfer.retains.empty() && transfer.releases.empty()) continue;
      if (graph_.ops[id].code == Opcode::kJump) {
        Emit(block, transfer);
      } else if (edge_counts_[arm.target] == 1) {
        on_entry_[arm.target] = std::move(transfer);
      } else {
        const BlockId split = graph_.AddBlock();
        Emit(split, transfer);
        graph_.Append(split, {.code = Opcode::kJump, .arms = {std::exchange(arm, {split})}});
      }
    }
    graph_.ops[id].arms = std::move(arms);
    graph_.blocks[block].ops.push_back(id);
  }

  Graph& graph_;
  const Cfg cfg_;
  const Liveness liveness_;
  const std::vector<int> edge_counts_;
  std::vector<Transfer> on_entry_;  // By block, left by its only incoming edge.
  Values last_user_;                // By value, in the latest block that used it.
  Values held_;                     // Owned, and still needed.
  Values dying_;                    // Owned, and to be released at the next chance.
};

}  // namespace

void InsertReleases(Graph& graph) {
  // A worker borrows its inputs, and its own arrays are no Python objects.
  if (graph.threading == Threading::kWorker) return;
  ReleaseInserter(graph).Run();
}

}  // namespace seamjit::ir
