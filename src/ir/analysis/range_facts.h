// What is known of a graph's integers at one point: an interval for each, and which are no greater
// than which. Facts are learnt on the way down the dominator tree, and forgotten on the way back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/analysis/interval.h"
#include "ir/graph.h"

namespace seamjit::ir {

// The text of a word or an input that is an array's extent, and so is not negative.
constexpr const char* kExtent = "extent";

class RangeFacts {
 public:
  explicit RangeFacts(const Graph& graph);

  [[nodiscard]] Interval RangeOf(ValueId value) const { return ranges_[value]; }
  // The true result of a sum, difference or product, which need not fit.
  [[nodiscard]] Interval UnwrappedRangeOf(const Op& op) const;
  [[nodiscard]] std::optional<bool> TruthOf(ValueId condition) const;
  // The operand that the op equals here, or kNone.
  [[nodiscard]] ValueId EqualOperand(const Op& op) const;

  void DefineParam(ValueId param, Interval range) { ranges_[param] = range; }
  // Works out an op's range from those of its operands.
  void Define(ValueId id);
  void Assume(ValueId condition, bool holds) { Assume(condition, holds, kMaxDepth); }

  // Whether the facts contradict each other, so that this point is never reached.
  [[nodiscard]] bool IsImpossible() const { return contradicted_at_ < changes_.size(); }

  [[nodiscard]] size_t Mark() const { return changes_.size(); }
  void ForgetSince(size_t mark);

 private:
  // Bounds every search, so that time stays linear in the graph's size.
  static constexpr int kMaxDepth = 3;

  // The true sum of a value and a constant.
  struct Shifted {
    ValueId base;
    __int128_t offset;
  };
  struct Change {
    ValueId value;
    Interval range;
    size_t ceilings;
  };

  [[nodiscard]] Shifted Split(ValueId value) const;
  [[nodiscard]] bool IsAtMost(Shifted small, Shifted large, int depth) const;
  // Whether a + gap <= b.
  [[nodiscard]] bool Precedes(ValueId a, ValueId b, int gap) const;
  [[nodiscard]] std::optional<bool> Compare(const Op& test) const;
  [[nodiscard]] Interval RangeOfInteger(const Op& op) const;
  [[nodiscard]] Interval RangeOfBits(const Op& op) const;
  [[nodiscard]] Interval RangeOfChoice(const Op& select);
  void Assume(ValueId condition, bool holds, int depth);
  void AssumeOrder(ValueId a, ValueId b, int gap);
  void AssumeDifferent(ValueId value, ValueId other);
  void Narrow(ValueId value, Interval range);
  void Remember(ValueId value);

  const Graph& graph_;
  std::vector<Interval> ranges_;
  std::vector<std::vector<Shifted>> ceilings_;  // By value: what it does not exceed.
  std::vector<Change> changes_;
  size_t contradicted_at_ = SIZE_MAX;  // Index in `changes_`.
};

}  // namespace seamjit::ir
