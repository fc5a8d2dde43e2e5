// Removes the ops and parameters that nothing needs, and the loop.entry markers.
//
//   before                                after
//   %b: object = rt.box %x                return %x
//   %y: i64 = int.mul %x, %x
//   loop.entry exit @s0(%y) pretest
//   return %x
//
// Checked arithmetic stays, since its exit may be the point of it. So does an object `word`, whose
// reference must be dropped. Snapshots keep their indices; one that no op names may hold dead
// values.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void RemoveDead(Graph& graph);

}  // namespace seamjit::ir
