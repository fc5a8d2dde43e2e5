// Sends an integer straight to its arm of an `elif` or `match` ladder.
//
//   before                                after
//   b0: switch (%k == 1) -> b4, b1        b0: %arm: object = case {1, 5, 7} %k
//   b1: switch (%k == 5) -> b5, b2            switch_layer %arm -> b4, b5, b6, b3, b7
//   b2: switch (%k == 7) -> b6, b3        b7: switch (%k == 1) -> b4, b1
//                                         b1 and b2 as before
//
// It takes three or more tests of one value or local against ints, with nothing between them. The
// ladder stays as the last arm, for any other subject: its `==` may do anything.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void DispatchLadders(Graph& graph);

}  // namespace seamjit::ir
