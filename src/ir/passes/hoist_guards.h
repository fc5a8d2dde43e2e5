// Takes checks, and the work that waits on them, out of loops, innermost first.
//
//   before                                after
//     loop.entry exit @s0() ...             guard %ok exit @s0() pretest
//     jump -> b1(%zero)                     guard (%n <= 0 or %n - 1 < %len) exit @s0() pretest
//   b1(%p: i64):                            loop.entry exit @s0() ...
//     switch (%p < %n) -> b2, b3            jump -> b1(%zero)
//   b2:                                   b1(%p: i64):
//     guard %ok exit @s1(%p) type           switch (%p < %n) -> b2, b3
//     guard (%p < %len) exit @s1(%p) ...  b2:
//
// - Invariant pure ops move.
// - Invariant checks move from blocks that every pass runs, and from any block if they seldom fail.
// - In a counted loop, a check that is convex in the counter is made for the first and last passes.
// - So is a bounds check that some passes skip, if data and not an index decides which.
// - Invariant loads, divisions and math calls move once nothing in the loop protects them. A load
//   is invariant if its tokens, too, come from outside the loop, so the graph must be pinned.
// - An array load moves only if every pass runs it and only a counter ends the loop.
//
// A failed pre-test is harmless but costs a recompile, after which that site is pinned.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void HoistGuards(Graph& graph);

}  // namespace seamjit::ir
