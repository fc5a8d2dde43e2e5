// Makes an innermost counted loop that still has its safepoint reach it once for each run of
// passes. The loop's own test does the counting.
//
//   before                                after
//   b1(%p: i64):                          b1(%p: i64, %limit: i64):
//     safepoint %cost exit @s1(%p) ...      switch (%p < %limit) -> body, b2
//     switch (%p < %n) -> body, done      b2:
//                                           switch (%p < %n) -> b3, done
//                                         b3:
//                                           %run = min(%n - %p, 1024)
//                                           safepoint (%run * %cost) exit @s1(%p) ...
//                                           jump -> b1(%p, %p + %run)
//
// The header then runs twice at the start of each run, so one that writes anything is left alone.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ThinSafepoints(Graph& graph);

}  // namespace seamjit::ir
