// np.linalg on small float64 matrices. These fail wherever LAPACK must decide or is faster.
//
// Words: the result's data, then the data, rows, columns and two strides of each matrix.
#pragma once

#include "exec/kernels/array_kernels.h"

namespace seamjit::exec {

int64_t SolveKernel(interp::Word* words);
int64_t InverseKernel(interp::Word* words);
int64_t CholeskyKernel(interp::Word* words);
// Leaves its result in the first word.
int64_t DeterminantKernel(interp::Word* words);

}  // namespace seamjit::exec
