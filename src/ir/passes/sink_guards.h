// Tests a sum once, after its loop: one that is no longer finite never becomes so again. The loop
// must write nothing and have no other exit, so that a failure can go back to its start.
//
//   before                                after
//     loop.entry exit @s0() ...             loop.entry exit @s0() ...
//   b1(%sum: f64):                        b1(%sum: f64):
//     switch %more -> b2, done              switch %more -> b2, b3
//   b2:                                   b2:
//     %next = %sum + %x                     jump -> b1(%sum + %x)
//     guard (%next is finite) exit @s1()  b3:
//     jump -> b1(%next)                     guard (%sum is finite) exit @s0() not-finite
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

// The text of a float.add that only gathers values for one test. The program's own may overflow.
constexpr const char* kGathers = "gathers";

void SinkGuards(Graph& graph);

}  // namespace seamjit::ir
