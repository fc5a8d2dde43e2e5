// Decides whether the passes of a counted loop could run in any order.
#pragma once

#include <string_view>

#include "ir/threading/threaded_loop.h"

namespace seamjit::ir {

// Why not, or else nothing. Then it has set the carried values, scratch arrays, footprints and
// rivals of `plan`, and `sums` to the additions that make up the loop's integer sums.
std::string_view FindDependence(const LoopNest& nest, int loop, ThreadedLoop& plan,
                                std::vector<ValueId>& sums);

}  // namespace seamjit::ir
