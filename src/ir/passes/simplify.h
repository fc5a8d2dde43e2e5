// Removes what says nothing: parameters that only ever hold one value, identities, branches whose
// way is known, jumps between straight-line blocks, and unreachable blocks.
//
//   before                                after
//     jump -> b1(%x)                        return %x
//   b1(%p: i64):
//     %y: i64 = int.add %p, %zero
//     switch %true -> b2, b1(%p)
//   b2:
//     return %y
//
// Of arithmetic on constants it does only that of indices, and leaves the rest to LLVM. Float
// identities are not rules: x + 0.0 is not x at -0.0.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void Simplify(Graph& graph);

}  // namespace seamjit::ir
