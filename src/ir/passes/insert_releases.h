// Derives all reference counting. An object that is not borrowed owns one reference, from its
// definition to its last use.
//
//   before                                after
//   %b: object = rt.box %x                %b: object = rt.box %x
//   guard %ok exit @s0() type             guard %ok exit @s0() type releases(%b)
//   %r: object = rt.execute %b            %r: object = rt.execute %b
//   return %r, %r                         release %b
//                                         retain %r
//                                         return %r, %r
//
// An edge argument, or an operand of a consuming op, hands a reference over. A `select` or
// `bitcast` that gives an object is followed by a retain, since it makes no reference itself. A
// release writes words, so it waits until the words that are ready have been read.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void InsertReleases(Graph& graph);

}  // namespace seamjit::ir
