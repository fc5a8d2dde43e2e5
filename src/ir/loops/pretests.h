// Restates a loop's checks as tests that run once, ahead of it.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/graph.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"

namespace seamjit::ir {

// The exact form of a checked op. Any other op has just the one form.
Opcode Exact(Opcode code);

// An exact op is free of overflow only where it stood. Run anywhere else it may give poison, on
// which nothing may branch, so a pre-test works on copies in which the exact ops are checked.
class Pretests {
 public:
  Pretests(Graph& graph, Preheader& preheader) : graph_(graph), preheader_(preheader) {}

  // Call for each op that moves to the preheader.
  void NoteHoisted(ValueId op);
  [[nodiscard]] bool MayBePoison(ValueId value) const { return speculated_.contains(value); }
  // An invariant value, or a copy of it that is never poison.
  ValueId Defined(ValueId value, int32_t site) { return Copy(value, invariant_copies_, site); }

  // Starts following how values vary with the counters of `loop`.
  void Follow(CountedLoop loop);
  // Call for each op that stays in the loop, in order. `is_invariant` is by operand.
  void NoteVarying(ValueId op, const std::vector<bool>& is_invariant);
  // A line in the pass number, so that its extremes are at the first and the last pass.
  [[nodiscard]] bool IsAffine(ValueId value) const { return ShapeOf(value) == Shape::kAffine; }
  // A condition that holds on every pass if it holds on the first and the last.
  [[nodiscard]] bool IsConvex(ValueId value) const { return ShapeOf(value) >= Shape::kConvex; }
  // Whether part of a convex condition is invariant, and so goes untested for an empty loop.
  [[nodiscard]] bool HasInvariantPart(ValueId value) const {
    return ShapeOf(value) == Shape::kConvexInPart;
  }

  // Both cover the passes that get through the loop's first `tests` tests. This returns its guard.
  ValueId RequireOnEveryPass(ValueId convex, size_t tests, int32_t site);
  // Also makes the checked op exact.
  void RequireNoOverflow(ValueId affine, size_t tests);

 private:
  enum class Shape : uint8_t { kUnknown, kInvariant, kAffine, kConvex, kConvexInPart };
  // Which ways a value may move from pass to pass.
  struct Trend {
    bool may_rise = false;
    bool may_fall = false;
  };
  using Copies = std::unordered_map<ValueId, ValueId>;

  // An empty loop's last pass is taken to be its first.
  struct LastPass {
    ValueId is_empty = kNone;
    ValueId number = kNone;
    Copies copies;
  };

  [[nodiscard]] Shape ShapeOf(ValueId value) const;
  static Shape Combine(const Op& op, Shape left, Shape right);
  [[nodiscard]] Trend TrendOf(ValueId value) const;
  [[nodiscard]] Trend TrendFrom(const Op& op) const;
  // Whether a convex condition holds on every pass of a loop that has some.
  ValueId HoldsThroughout(ValueId convex, LastPass& last, int32_t site);
  LastPass& LastPassOf(size_t tests, int32_t site);
  // `pass` is the number of the pass that `copies` is for, or kNone for the first.
  ValueId Copy(ValueId root, Copies& copies, int32_t site, ValueId pass = kNone);
  ValueId CopyOne(ValueId value, const Copies& copies, int32_t site, ValueId pass);

  Graph& graph_;
  Preheader& preheader_;
  CountedLoop loop_;
  std::unordered_set<ValueId> speculated_;
  std::unordered_map<ValueId, Shape> shapes_;
  std::unordered_map<ValueId, Trend> trends_;
  Copies invariant_copies_;
  Copies first_copies_;
  std::map<size_t, LastPass> last_passes_;  // By number of tests.
};

}  // namespace seamjit::ir
