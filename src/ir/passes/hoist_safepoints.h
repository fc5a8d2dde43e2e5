// Pays for all the passes of an innermost counted loop before it starts.
//
//   before                                after
//     loop.entry exit @s0() ...             guard (%n <= 2^26 / 4) exit @s0() pretest
//     jump -> b1(%zero)                     safepoint (max(%n, 0) * 4) exit @s0() ...
//   b1(%p: i64):                            loop.entry exit @s0() ...
//     safepoint %four exit @s1(%p) ...      jump -> b1(%zero)
//     switch (%p < %n) -> ...             b1(%p: i64):
//                                           switch (%p < %n) -> ...
//
// A short loop of constant length just adds its cost to its parent's safepoint, and the parent then
// counts as innermost. A loop that runs Python, or whose safepoint is pinned or timed, keeps it.
#pragma once

#include <cstdint>
#include <map>

#include "ir/graph.h"

namespace seamjit::ir {

void HoistSafepoints(Graph& graph);

// Only the last of those, for loops of any form. `most_passes` is by header.
void AbsorbSafepoints(Graph& graph, const std::map<BlockId, int64_t>& most_passes);

}  // namespace seamjit::ir
