// Transcendental functions of vectors, from glibc's libmvec. Every element goes through the same
// function, wherever it lies in the array, so equal inputs give equal results.
#pragma once

#include <optional>
#include <span>

#include "exec/codegen/machine_code.h"
#include "exec/fusion/vector_writer.h"

namespace seamjit::exec::fusion {

// Whether this machine has a vector form of the ufunc of that name.
bool HasVectorMath(const std::string& ufunc, Kind dtype);
Vector CallVectorMath(VectorWriter& writer, const std::string& ufunc, std::vector<Vector> operands);
std::span<const Symbol> VectorMathSymbols();

// Null unless libm and libmvec have the ufunc.
const char* LibmNameOf(const std::string& ufunc);

// What lets LLVM's vectoriser replace the calls of one of libm's functions.
struct VectorForm {
  std::string scalar;  // Another name for it, since LLVM rewrites calls of those that it knows.
  std::string vector;
  int lanes;
};
std::optional<VectorForm> VectorFormOf(const std::string& libm_name);

}  // namespace seamjit::exec::fusion
