// Offers each outermost loop whose passes are independent to the thread pool. The loop itself stays
// as it is, and starts wherever the threads stopped: at its end, unless a check failed.
//
//   before                          after
//     loop.entry exit @s0() ...       switch (estimated work >= threshold) -> b2, b3(%zero)
//     jump -> b1(%zero)             b2:
//                                     guard (rt.threads 0, %n, %work, %zero, ...) exit @s0()
//                                     changed jump -> b3(word)
//                                   b3(%first: i64):
//                                     loop.entry exit @s0() ...
//                                     jump -> b1(%first)
//
// The second marker only shows where the loop starts: its snapshot is out of date, so no later pass
// may exit through it. Graph::threaded_loops gets the copy of the loop that the threads run.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ThreadLoops(Graph& graph);

}  // namespace seamjit::ir
