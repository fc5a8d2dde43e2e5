// Divides by an integer that does not change in a loop through its reciprocal, worked out ahead.
//
//   before                                after
//     jump -> b1                            %m = (2**64 - 1) / %d
//   b1:                                     jump -> b1
//     %r: i64 = uint.rem %a, %d           b1:
//                                           %q = (%a * %m) >> 64       // exact, or 1 too small
//                                           %s = %a - %q * %d
//                                           %r = %s < %d ? %s : %s - %d
//
// A signed division is still made where an operand is negative.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ReduceDivisions(Graph& graph);

}  // namespace seamjit::ir
