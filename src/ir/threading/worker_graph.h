// Copies a loop into a graph of its own, which runs any share of its passes.
#pragma once

#include <vector>

#include "ir/threading/threaded_loop.h"

namespace seamjit::ir {

// Sets the worker, inputs and can_fail of a plan that FindDependence has accepted.
void OutlineWorker(const LoopNest& nest, int loop, const Edge& entry,
                   const std::vector<ValueId>& sums, ThreadedLoop& plan);

}  // namespace seamjit::ir
