// Finds the build of Eigen that suits this CPU.
#pragma once

#include "exec/kernels/eigen/table.h"

namespace seamjit::exec {

// Loads the widest build that the CPU runs, on first use. Null if none can be loaded.
const EigenTable* EigenKernels();

}  // namespace seamjit::exec
