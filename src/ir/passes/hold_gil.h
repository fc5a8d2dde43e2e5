// Decides where machine code may run without the GIL, and takes it back before it is needed.
//
//   before                                after
//   safepoint #1 %cost exit @s0()         safepoint #1 %cost exit @s0()
//   %y: f64 = float.mul %x, %x            %y: f64 = float.mul %x, %x
//   %b: object = rt.box %y                rt.hold_gil
//                                         %b: object = rt.box %y
//
// A safepoint with a number, and `gil.free`, offer to go on without the GIL. The offer is withdrawn
// if the Python heap could then be touched before an rt.execute, since only that is followed by a
// check that other threads have left the region's assumptions alone. Exits and safepoints take the
// GIL themselves.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void HoldGil(Graph& graph);

bool StartsWithoutGil(const Graph& graph);

}  // namespace seamjit::ir
