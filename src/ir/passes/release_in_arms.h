// Frees a named temporary array on entering an arm that does not need it.
//
//   before                                after
//   b0: local.store "t" (%a * 2)          b0: as before
//       switch %c -> b1, b2               b1: local.release "t"
//   b1: return big()                          return big()
//   b2: return t.sum()                    b2: as before
//
// The local must only be given the results of arithmetic or of NumPy, and neither it nor a view of
// it may go where its address could be taken. An unknown function may have kept the address of what
// it returns, so that is no temporary. The op checks the rest when it runs.
#pragma once

#include "ir/graph.h"

namespace seamjit::ir {

void ReleaseInArms(Graph& graph);

}  // namespace seamjit::ir
