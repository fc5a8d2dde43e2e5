#include "ir/passes/dispatch_ladders.h"

#include <algorithm>
#include <optional>

#include "ir/analysis/cfg.h"
#include "ir/cases.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

constexpr size_t kMinRungs = 3;

// A block that ends by switching on `subject == constant`.
struct Rung {
  BlockId block;
  ValueId subject;
  ValueId constant;
  std::vector<ValueId> test;  // The constant, the comparison, its truth and the switch.
};

class LadderFinder {
 public:
  explicit LadderFinder(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        edge_counts_(IncomingEdgeCounts(graph, cfg_)),
        use_counts_(graph.ops.size()),
        is_taken_(graph.blocks.size()) {
    for (BlockId block : cfg_.order) {
      for (ValueId id : graph.blocks[block].ops) {
        graph.ForEachUse(graph.ops[id], [&](ValueId value) { ++use_counts_[value]; });
      }
    }
  }

  void Run() {
    for (BlockId block : cfg_.order) {
      if (is_taken_[block]) continue;
      std::vector<Rung> ladder;
      for (auto rung = RungAt(block); rung; rung = NextRung(ladder)) ladder.push_back(*rung);
      if (ladder.size() >= kMinRungs) AddLayer(ladder);
    }
  }

 private:
  [[nodiscard]] const Op& OpOf(ValueId id) const { return graph_.ops[id]; }

  [[nodiscard]] bool IsInt(ValueId id) const {
    return OpOf(id).code == Opcode::kObject && ParseCase(OpOf(id).text);
  }

  [[nodiscard]] std::optional<Rung> RungAt(BlockId block) const {
    const std::vector<ValueId>& ops = graph_.blocks[block].ops;
    const Op& branch = OpOf(ops.back());
    if (branch.code != Opcode::kSwitch || ops.size() < 3) return std::nullopt;
    const ValueId truth = ops.end()[-2];
    const ValueId compare = ops.end()[-3];
    if (branch.operands[0] != truth || OpOf(truth).code != Opcode::kPyTruth ||
        OpOf(truth).operands[0] != compare || OpOf(compare).code != Opcode::kPyCompare ||
        OpOf(compare).text != "==" || use_counts_[truth] != 1 || use_counts_[compare] != 1) {
      return std::nullopt;
    }
    ValueId subject = OpOf(compare).operands[0];
    ValueId constant = OpOf(compare).operands[1];
    if (!IsInt(constant)) std::swap(subject, constant);
    if (!IsInt(constant) || use_counts_[constant] != 1 || std::ranges::count(ops, constant) == 0) {
      return std::nullopt;
    }
    return Rung{block, subject, constant, {constant, compare, truth, ops.back()}};
  }

  // The local that the rung loads just for its test.
  [[nodiscard]] std::optional<int64_t> LocalOf(const Rung& rung) const {
    const std::vector<ValueId>& ops = graph_.blocks[rung.block].ops;
    const size_t size = rung.test.size() + 1;
    const bool is_loaded = OpOf(rung.subject).code == Opcode::kLocalLoad &&
                           use_counts_[rung.subject] == 1 && ops.size() >= size &&
                           std::find(ops.end() - size, ops.end(), rung.subject) != ops.end();
    return is_loaded ? std::optional(OpOf(rung.subject).number) : std::nullopt;
  }

  // The test that a mismatch leads to, if skipping it would skip nothing else.
  [[nodiscard]] std::optional<Rung> NextRung(const std::vector<Rung>& ladder) const {
    const auto is_private = [&](BlockId block) {
      return block < std::ssize(edge_counts_) && edge_counts_[block] == 1 &&
             graph_.blocks[block].params.empty();
    };
    BlockId block = graph_.Terminator(ladder.back().block).arms[1].target;
    while (is_private(block) && OpOf(graph_.blocks[block].ops[0]).code == Opcode::kJump) {
      block = graph_.Terminator(block).arms[0].target;
    }
    std::optional<Rung> rung = is_private(block) ? RungAt(block) : std::nullopt;
    if (!rung) return std::nullopt;
    const size_t other_ops = graph_.blocks[block].ops.size() - rung->test.size();
    const bool continues =
        rung->subject == ladder[0].subject
            ? other_ops == 0
            : other_ops == 1 && LocalOf(*rung) && LocalOf(*rung) == LocalOf(ladder[0]);
    return continues ? rung : std::nullopt;
  }

  void AddLayer(const std::vector<Rung>& ladder) {
    const Rung& head = ladder[0];
    const Span span = graph_.Terminator(head.block).span;
    Op lookup{.code = Opcode::kCase, .type = Type::kObject, .operands = {head.subject}};
    Op layer{.code = Opcode::kSwitchLayer};
    lookup.span = layer.span = span;
    for (const Rung& rung : ladder) {
      is_taken_[rung.block] = true;
      const std::string& key = OpOf(rung.constant).text;
      if (std::ranges::count(lookup.keys, key) != 0) continue;
      lookup.keys.push_back(key);
      layer.arms.push_back(graph_.Terminator(rung.block).arms[0]);
    }
    layer.arms.push_back(graph_.Terminator(ladder.back().block).arms[1]);

    const BlockId first_test = graph_.AddBlock();
    graph_.blocks[first_test].ops = head.test;
    graph_.blocks[first_test].handler = graph_.blocks[head.block].handler;
    layer.arms.push_back({first_test});
    std::erase_if(graph_.blocks[head.block].ops,
                  [&](ValueId id) { return std::ranges::count(head.test, id) != 0; });
    layer.operands = {graph_.Append(head.block, std::move(lookup))};
    graph_.Append(head.block, std::move(layer));
  }

  Graph& graph_;
  const Cfg cfg_;
  const std::vector<int> edge_counts_;
  std::vector<int> use_counts_;
  std::vector<bool> is_taken_;
};

}  // namespace

void DispatchLadders(Graph& graph) { LadderFinder(graph).Run(); }

}  // namespace seamjit::ir
