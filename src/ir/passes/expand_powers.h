// Works out a small power to about 100 bits, and calls `pow` only where that is too near a tie to
// say how `pow` rounds. Until this pass a power is one op, which can be shared, hoisted or put off.
//
//   before                                after
//   %p: f64 = call.math #2 "pow" %x, 2      %high = %x * %x
//                                           %low = fma(%x, %x, -%high)
//                                           switch (%low is clear of a tie) -> b1, b2
//                                         b1: jump -> b3(%high)
//                                         b2: jump -> b3(call.math "pow" %x, 2)
//                                         b3(%p: f64):
#pragma once

#include <optional>

#include "ir/graph.h"

namespace seamjit::ir {

// The `number` of a call to glibc's `pow` on a machine that has FMA. Only those are expanded.
constexpr int64_t kNearlyExactPower = 2;

// The exponent, if `op` is such a call and that is a constant.
std::optional<double> KnownExponentOf(const Graph& graph, const Op& op);

void ExpandPowers(Graph& graph);

}  // namespace seamjit::ir
