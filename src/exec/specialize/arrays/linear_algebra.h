// np.linalg's solve, inv, det and cholesky, on one real matrix.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

void AddLinearAlgebra(LoweringTable& table);

}  // namespace seamjit::exec::specialize
