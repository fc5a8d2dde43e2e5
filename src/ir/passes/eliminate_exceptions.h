// Turns a branch whose arm can only raise into a guard. The exit leaves it to CPython to build the
// message and raise, so the code after the guard may assume its condition, and it can leave a loop.
//
//   before                                after
//     switch (%i < %zero) -> b1, b2         guard (%zero <= %i) exit @s0(%i) raise
//   b1:                                     jump -> b2
//     exit @s0(%i) raise
//
// The arm may branch and call inlined helpers on its way. One that has an effect first, whose exit
// resumes past one of its checks, or whose exit needs a value made inside it, stays. An arm that
// has never run becomes a guard that stays where it is.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void EliminateExceptions(Graph& graph);

}  // namespace seamjit::ir
