// Transcendental functions of vectors, from glibc's libmvec. Every element goes through the same
// function, wherever it lies in the array, so equal inputs give equal results.
#pragma once

#include <span>

#include "exec/codegen/machine_code.h"
#include "exec/fusion/vector_writer.h"

namespace seamjit::exec::fusion {

// Whether this machine has a vector form of the ufunc of that name.
bool HasVectorMath(const std::string& ufunc, Kind dtype);
Vector CallVectorMath(VectorWriter& writer, const std::string& ufunc, std::vector<Vector> operands);
std::span<const Symbol> VectorMathSymbols();

}  // namespace seamjit::exec::fusion
