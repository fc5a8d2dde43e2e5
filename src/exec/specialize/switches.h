// The native forms of `case` and `local.release`.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Branches on the subject, and calls `go_on` in each branch with the number that `case` gives.
void BranchOnCase(Tracer& t, const ir::Op& op, const std::function<void(int64_t)>& go_on);

void ReleaseLocal(Tracer& t, Register local);

}  // namespace seamjit::exec::specialize
