// Compares a distance with a bound by a plain sum of squares, unless the two are close. The exact
// value is then worked out only on the paths that use it.
//
//   before                                after
//     %r: f64 = call.math "hypot" %x, %y    %e = %x * %x + %y * %y
//     %far: bool = float.lt %b, %r          %far = (%e is near %b * %b) ? %b < hypot(%x, %y)
//     switch %far -> b1, b2                                             : %b * %b < %e
//   b1:                                     switch %far -> b1, b2
//     return %r                           b1:
//   b2:                                     return call.math "hypot" %x, %y
//     guard (%r is finite) ... not-finite b2:
//                                           guard (%e is finite) ... not-finite
//
// A distance is `hypot`, a sum of squares of which one calls `pow`, or the root of such a sum.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void EstimateDistances(Graph& graph);

}  // namespace seamjit::ir
