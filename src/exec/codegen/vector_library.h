// What this machine has for vectors: its registers, and the functions of glibc's libmvec.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "exec/codegen/machine_code.h"
#include "interp/kinds.h"

namespace seamjit::exec {

// The widest vector register that is worth using, in bytes.
int RegisterBytes();

// The symbol of the vector form of the ufunc of that name, or nothing if there is none.
std::string VectorFunctionFor(const std::string& ufunc, interp::Kind dtype);
bool HasVectorMath(const std::string& ufunc, interp::Kind dtype);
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

}  // namespace seamjit::exec
