// Gives each loop one way back to its header. LLVM would take a `continue` for an inner loop of its
// own, and rebuild every address on leaving that.
//
//   before                                after
//   b2: jump -> b1(%sum, %next)           b2: jump -> b4(%sum)
//   b3: jump -> b1(%more, %next)          b3: jump -> b4(%more)
//                                         b4(%s): jump -> b1(%s, %next)
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void JoinLatches(Graph& graph);

}  // namespace seamjit::ir
