#include "exec/specialize/numbers/integer_functions.h"

#include "exec/specialize/numbers/big_integers.h"
#include "exec/specialize/numbers/integer_ops.h"
#include "exec/specialize/numbers/math_functions.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

// Calls one of runtime/number_theory.h.
Id CallNumberTheory(Tracer& t, const char* name, const Refs& integers) {
  Ids operands;
  for (const Ref& integer : integers) operands.push_back(WideInteger(t, *integer));
  const Id result = t.CallMath(name, operands);
  t.Guard(t.Le(t.Like(result, 0), result), Reason::kDomain);
  t.spec.has_numeric_work = true;
  return result;
}

Lowering OfIntegers(const char* name, size_t count, int bits) {
  return [=](Tracer& t, const Arguments& arguments) {
    // np.bool_ is no index.
    const auto is_index = [](const Ref& v) { return v->IsScalar(kIntegers & ~Only(kNpBool)); };
    if (!arguments.ArePositional(count, count) || !std::ranges::all_of(arguments.values, is_index))
      return CallOtherMathFunction(t, arguments);
    return PythonInt(t, CallNumberTheory(t, name, arguments.values), bits);
  };
}

Lowering CountOfBits(bool counts_ones) {
  return [counts_ones](Tracer& t, const Arguments& arguments) -> Ref {
    if (!arguments.ArePositional(1, 1)) return nullptr;
    const Value& integer = *arguments.values[0];
    if (IsBigInteger(integer) && !counts_ones) return PythonInt(t, BigBitLength(t, integer), 62);
    if (!integer.IsScalar(kPythonInts)) return nullptr;
    t.spec.has_numeric_work = true;
    const Id value = integer.parts[kInteger];
    const int width = t.TypeOf(value) == Type::kI128 ? 128 : 64;
    const std::string suffix = ".i" + std::to_string(width);
    // The least value stays as it is, which read as unsigned is its size.
    const Id size = t.Max(value, t.Emit(Opcode::kIntSub, {t.Like(value, 0), value}));
    const Id count = counts_ones ? t.CallMath("llvm.ctpop" + suffix, {size})
                                 : t.Sub(t.Like(size, width),
                                         t.CallMath("llvm.ctlz" + suffix, {size, t.Bool(false)}));
    return PythonInt(t, count, 8);
  };
}

}  // namespace

Ref ModularPower(Tracer& t, const Refs& values) {
  const int bits = In(kWideInt, values[2]->kinds) ? 127 : 63;
  return PythonInt(t, CallNumberTheory(t, "seamjit_power_modulo", values),
                   std::min(bits, values[2]->bits));
}

void AddIntegerFunctions(LoweringTable& table) {
  table["math.gcd"] = OfIntegers("seamjit_gcd", 2, 127);
  table["math.isqrt"] = OfIntegers("seamjit_isqrt", 1, 64);
  table[".bit_length"] = table["int.bit_length"] = CountOfBits(false);
  table[".bit_count"] = CountOfBits(true);
}

}  // namespace seamjit::exec::specialize
