// Recognises loops whose number of passes is bounded on entry.
//
//   header(%p: i64):                       // a counter: every back edge passes %p + 1
//     %more: bool = int.lt %p, %bound      // %bound is invariant
//     switch %more -> body, done           // a test: it leaves the loop, and every pass meets it
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

struct Counter {
  ValueId param = kNone;
  ValueId first = kNone;
};

struct CountedTest {
  BlockId block = kNone;
  ValueId first = kNone;  // Of the counter that it tests.
  ValueId bound = kNone;
};

struct CountedLoop {
  std::vector<Counter> counters;   // Tested or not.
  std::vector<CountedTest> tests;  // Each dominates the next. Never empty.
  bool has_other_ways_out = false;
};

// Whether every pass that goes round `loop` runs `block`.
bool DominatesLatches(const Cfg& cfg, int loop, BlockId block);

// `entry` is the only edge into the loop, and `home` gives each value's block.
std::optional<CountedLoop> FindCountedLoop(const Graph& graph, const Cfg& cfg,
                                           const std::vector<BlockId>& home, int loop,
                                           const Edge& entry);

// The most passes that the tests allow, if some test has constant ends.
std::optional<int64_t> ConstantTrips(const Graph& graph, std::span<const CountedTest> tests);

}  // namespace seamjit::ir
