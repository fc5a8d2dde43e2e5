// Makes Python's remainder without dividing where it is an index that wraps around once at most.
//
//   before                                after
//   %r: i64 = int.modulo %a, %n           %near = %a, or %a + %n or %a - %n if that is nearer
//                                         %r = %near < %n ? %near : (int.rem %a, %n, made positive)
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ExpandModulos(Graph& graph);

}  // namespace seamjit::ir
