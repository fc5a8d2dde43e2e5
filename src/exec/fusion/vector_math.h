// Transcendental functions of vectors, from glibc's libmvec. Every element goes through the same
// function, wherever it lies in the array, so equal inputs give equal results.
#pragma once

#include "exec/fusion/vector_writer.h"

namespace seamjit::exec::fusion {

Vector CallVectorMath(VectorWriter& writer, const std::string& ufunc, std::vector<Vector> operands);

}  // namespace seamjit::exec::fusion
