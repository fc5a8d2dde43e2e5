// Writes out every pass of a short inner loop whose length is a constant, innermost first.
//
//   before                                after
//     jump -> b1(%zero, %x)                 %a: f64 = float.mul %x, %x
//   b1(%p: i64, %y: f64):                   %b: f64 = float.mul %a, %a
//     switch (%p < %two) -> b2, b3        b3:
//   b2:
//     jump -> b1(%p + 1, %y * %y)
//
// LLVM would unroll it too, but too late for the passes to share work and checks, and for the loop
// around it to become an innermost one. A loop with a `break`, or that calls the runtime, stays.
// So does one around a counted loop, but `while` loops are copied with it.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void UnrollLoops(Graph& graph);

}  // namespace seamjit::ir
