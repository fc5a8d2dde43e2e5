#include "exec/codegen/vector_library.h"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "exec/codegen/llvm_syntax.h"

namespace seamjit::exec {
namespace {

struct MathFunction {
  const char* ufunc;
  const char* name;
  bool is_binary = false;
  bool suits_float32 = true;  // NumPy's own may be too far off for both to be within 4 ULP.
};

constexpr MathFunction kMathFunctions[] = {
    {"exp", "exp"},        {"exp2", "exp2"},     {"expm1", "expm1"},   {"log", "log", false, false},
    {"log2", "log2"},      {"log10", "log10"},   {"log1p", "log1p"},   {"sin", "sin"},
    {"cos", "cos"},        {"tan", "tan"},       {"arcsin", "asin"},   {"arccos", "acos"},
    {"arctan", "atan"},    {"sinh", "sinh"},     {"cosh", "cosh"},     {"tanh", "tanh"},
    {"arcsinh", "asinh"},  {"arccosh", "acosh"}, {"arctanh", "atanh"}, {"arctan2", "atan2", true},
    {"power", "pow", true}};

std::string SymbolName(const MathFunction& function, interp::Kind dtype) {
  const int bytes = RegisterBytes();
  const char* instruction_set = bytes == 16 ? "b" : "d";
  return Concat("_ZGV", bytes == 64 ? "e" : instruction_set, "N", bytes / InfoOf(dtype).size,
                function.is_binary ? "vv_" : "v_", function.name,
                dtype == interp::kFloat32 ? "f" : "");
}

constexpr const char* kScalarPrefix = "seamjit_scalar_";

std::string ScalarName(const MathFunction& function, interp::Kind dtype) {
  return Concat(function.name, dtype == interp::kFloat32 ? "f" : "");
}

std::vector<Symbol> LoadSymbols() {
  std::vector<Symbol> symbols;
  void* library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  for (const MathFunction& function : kMathFunctions) {
    for (const interp::Kind dtype : {interp::kFloat32, interp::kFloat64}) {
      const std::string name = SymbolName(function, dtype);
      void* address = library != nullptr ? dlsym(library, name.c_str()) : nullptr;
      if (address == nullptr || (dtype != interp::kFloat64 && !function.suits_float32)) continue;
      symbols.push_back({name, address});
      const std::string scalar = ScalarName(function, dtype);
      symbols.push_back({kScalarPrefix + scalar, dlsym(RTLD_DEFAULT, scalar.c_str())});
    }
  }
  return symbols;
}

}  // namespace

int RegisterBytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

std::string VectorFunctionFor(const std::string& ufunc, interp::Kind dtype) {
  const auto* function = std::ranges::find(kMathFunctions, ufunc, &MathFunction::ufunc);
  if (function == std::end(kMathFunctions) || !In(dtype, interp::kFloats)) return "";
  const std::string name = SymbolName(*function, dtype);
  return std::ranges::count(VectorMathSymbols(), name, &Symbol::name) != 0 ? name : "";
}

std::span<const Symbol> VectorMathSymbols() {
  static const std::vector<Symbol> symbols = LoadSymbols();
  return symbols;
}

const char* LibmNameOf(const std::string& ufunc) {
  const auto* function = std::ranges::find(kMathFunctions, ufunc, &MathFunction::ufunc);
  return function != std::end(kMathFunctions) ? function->name : nullptr;
}

std::optional<VectorForm> VectorFormOf(const std::string& libm_name) {
  for (const MathFunction& function : kMathFunctions) {
    for (const interp::Kind dtype : {interp::kFloat32, interp::kFloat64}) {
      const std::string name = ScalarName(function, dtype);
      if ((name != libm_name && kScalarPrefix + name != libm_name) ||
          !HasVectorMath(function.ufunc, dtype))
        continue;
      return VectorForm{kScalarPrefix + name, SymbolName(function, dtype),
                        RegisterBytes() / InfoOf(dtype).size};
    }
  }
  return std::nullopt;
}

bool HasVectorMath(const std::string& ufunc, interp::Kind dtype) {
  return !VectorFunctionFor(ufunc, dtype).empty();
}

}  // namespace seamjit::exec
