// Keeps in a register what one pass of a loop stores and the next loads, as in `a[i] += a[i - 1]`.
//
//   before                                after
//   b1(%i: i64):                          b1(%i: i64, %last: f64):
//     %old: f64 = array.load a[%i - 1]      %old = %i is the first ? array.load a[%i - 1] : %last
//     array.store a[%i], %new               array.store a[%i], %new
//     jump -> b1(%i + 1)                    jump -> b1(%i + 1, %new)
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void CarryStores(Graph& graph);

}  // namespace seamjit::ir
