// Computes each value once: an op gives way to an identical one that dominates it.
//
//   before                                after
//   %a: bool = uint.lt %i, %n             %a: bool = uint.lt %i, %n
//   guard %a exit @s0() bounds            guard %a exit @s0() bounds
//   %b: bool = uint.lt %i, %n
//   guard %b exit @s1() bounds
//
// Applies to pure and guarded arithmetic, checked arithmetic and guards; never to
// allocations. In a pinned graph it also applies to loads with the same tokens, and an element that
// was just stored, without narrowing, is not loaded back. Constants move to the entry, so that
// equal ones are one value wherever they stood.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ShareValues(Graph& graph);

}  // namespace seamjit::ir
