// Removes the checks and choices that the ranges of integers decide. See range_facts.h.
//
//   before                                after
//     switch (0 < %k) -> b1, b2             switch (0 < %k) -> b1, b2
//   b1:                                   b1:
//     guard (%k <u %extent)                 guard (%k <u %extent)
//     %j: i64 = int.sub.checked %k, 1       %j: i64 = int.sub.exact %k, 1
//     %i = %j < 0 ? %j + %extent : %j       array.load at %j
//     guard (%i <u %extent)
//     array.load at %i
//
// A loop's parameters start with the ranges that they enter with, which widen until they hold. One
// that changes by a bounded amount in each pass of a counted loop is bounded by the trip count.
// A loop that is found to be short leaves its safepoint to its parent.
//
// A load may now be safe only because of where it stands, so no later pass may move one.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ProveChecks(Graph& graph);

}  // namespace seamjit::ir
