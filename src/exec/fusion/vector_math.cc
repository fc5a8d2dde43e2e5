#include "exec/fusion/vector_math.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>

#include "exec/fusion/inner_loops.h"

namespace seamjit::exec::fusion {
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

std::string SymbolName(const MathFunction& function, Kind dtype) {
  const int bytes = RegisterBytes();
  const char* instruction_set = bytes == 16 ? "b" : "d";
  return Concat("_ZGV", bytes == 64 ? "e" : instruction_set, "N", bytes / InfoOf(dtype).size,
                function.is_binary ? "vv_" : "v_", function.name,
                dtype == interp::kFloat32 ? "f" : "");
}

constexpr const char* kScalarPrefix = "seamjit_scalar_";

std::string ScalarName(const MathFunction& function, Kind dtype) {
  return Concat(function.name, dtype == interp::kFloat32 ? "f" : "");
}

std::vector<Symbol> LoadSymbols() {
  std::vector<Symbol> symbols = {InnerLoopSymbol()};
  void* library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  for (const MathFunction& function : kMathFunctions) {
    for (const Kind dtype : {interp::kFloat32, interp::kFloat64}) {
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

std::string Find(const std::string& ufunc, Kind dtype) {
  const auto* function = std::ranges::find(kMathFunctions, ufunc, &MathFunction::ufunc);
  if (function == std::end(kMathFunctions) || !In(dtype, interp::kFloats)) return "";
  const std::string name = SymbolName(*function, dtype);
  return std::ranges::count(VectorMathSymbols(), name, &Symbol::name) != 0 ? name : "";
}

Vector CallByRegister(VectorWriter& writer, const std::string& name,
                      const std::vector<Vector>& operands) {
  const Kind dtype = operands[0].dtype;
  int width = RegisterBytes() / InfoOf(dtype).size;
  const std::string type = Concat("<", width, " x ", VectorWriter::Element(dtype), ">");
  writer.Declare(
      name, Concat("declare ", type, " @", name, "(", type, operands.size() == 2 ? ", " + type : "",
                   ") nounwind nonlazybind memory(none)"));
  std::vector<Vector> pieces;
  for (int first = 0; first < writer.lanes; first += width) {
    std::string arguments;
    for (const Vector& operand : operands) {
      arguments += Concat(arguments.empty() ? "" : ", ", type, " ",
                          writer.Lanes(operand, writer.lanes, first, width).name);
    }
    pieces.push_back({writer.Compute("call ", type, " @", name, "(", arguments, ")"), dtype});
  }
  pieces.resize(std::bit_ceil(pieces.size()), Vector{"poison", dtype});
  for (; pieces.size() > 1; width *= 2) {
    for (size_t i = 0; i < pieces.size(); i += 2)
      pieces[i / 2] = writer.Concatenate(pieces[i], pieces[i + 1], width);
    pieces.resize(pieces.size() / 2);
  }
  return writer.Lanes(pieces[0], width, 0, writer.lanes);
}

}  // namespace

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
    for (const Kind dtype : {interp::kFloat32, interp::kFloat64}) {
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

bool HasVectorMath(const std::string& ufunc, Kind dtype) { return !Find(ufunc, dtype).empty(); }

Vector CallVectorMath(VectorWriter& writer, const std::string& ufunc,
                      std::vector<Vector> operands) {
  const Kind dtype = operands[0].dtype;
  if (ufunc != "exp") return CallByRegister(writer, Find(ufunc, dtype), operands);
  // The library is slow where the result is 0, which it is for every masked score of a softmax.
  const Vector zero = VectorWriter::Real(dtype, 0);
  const Vector vanishes = writer.Compare(
      "lt", operands[0], VectorWriter::Real(dtype, dtype == interp::kFloat32 ? -104 : -746));
  operands[0] = writer.Select(vanishes, zero, operands[0]);
  return writer.Select(vanishes, zero, CallByRegister(writer, Find(ufunc, dtype), operands));
}

}  // namespace seamjit::exec::fusion
