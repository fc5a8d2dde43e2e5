// Finds how each variable that a loop carries can be put together from shares of its passes.
#pragma once

#include <vector>

#include "ir/threading/threaded_loop.h"

namespace seamjit::ir {

// False if one cannot. Else it has set the `carried` of `plan`, and `sums` to the additions that
// make up the loop's integer sums.
bool FindRoles(const LoopNest& nest, int loop, const CountedLoop& counted, ThreadedLoop& plan,
               std::vector<ValueId>& sums);

}  // namespace seamjit::ir
