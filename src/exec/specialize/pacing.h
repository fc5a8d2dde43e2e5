// Makes safepoints come round many times a second, whatever lies between them.
#pragma once

#include "ir/graph.h"

namespace seamjit::exec::specialize {

// Whether the op's time depends on its operands, so that no cost in fuel can stand for it.
bool MayTakeLong(const ir::Op& op);

// A safepoint that has such an op on its way round also watches the clock. One whose loop has
// grown long, by inlining or by calls of libm, costs more.
void PaceSafepoints(ir::Graph& graph);

}  // namespace seamjit::exec::specialize
