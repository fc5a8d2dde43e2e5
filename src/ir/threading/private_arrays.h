// The arrays of which each thread that shares a loop has its own: those that a pass makes, and
// scratch arrays. See ThreadedLoop::Scratch.
#pragma once

#include <set>
#include <vector>

#include "ir/threading/threaded_loop.h"

namespace seamjit::ir {

// The objects that can only be arrays made in the current pass.
std::set<ValueId> ArraysMadeIn(const LoopNest& nest, int loop);

// Picks the arrays that look like scratch, and takes out their `accesses`, which are in order.
std::vector<ThreadedLoop::Scratch> TakeScratchArrays(const LoopNest& nest, int loop,
                                                     std::vector<Access>& accesses);

// Makes the plan's worker use its thread's memory for both kinds. `stamp` is the pass's.
void UsePrivateArrays(const LoopNest& nest, int loop, ValueId stamp, ThreadedLoop& plan);

}  // namespace seamjit::ir
