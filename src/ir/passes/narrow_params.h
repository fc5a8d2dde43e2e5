// Carries a float32 as itself where a union holds it as a double, as in `s = 0.0`, `s += a[i]`.
// Otherwise each pass would wait for two conversions.
//
//   before                                after
//   b1(%s: f64):                          b1(%s: f64, %single: f32):
//     %t = (float.resize %s) + %x           %t = %single + %x
//     jump -> b1(float.resize %t)           jump -> b1(float.resize %t, %t)
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void NarrowParams(Graph& graph);

}  // namespace seamjit::ir
