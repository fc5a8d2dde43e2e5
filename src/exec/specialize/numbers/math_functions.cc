#include "exec/specialize/numbers/math_functions.h"

#include <limits>
#include <numbers>

#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

using OnDoubles = std::function<Ref(Tracer&, const Ids&)>;

// A function that converts each of its arguments to a double.
Lowering OfDoubles(size_t count, OnDoubles lower) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    if (!arguments.ArePositional(count, count)) return CallOtherMathFunction(t, arguments);
    const auto group = [](const KindList& kinds) {
      return std::ranges::any_of(kinds, [](Kind kind) { return In(kind, kComplexes); }) ? kNone : 0;
    };
    return ByKinds(t, arguments.values, group, [&](const Refs& numbers) {
      Ids reals;
      for (const Ref& number : numbers) reals.push_back(ToReal(t, *number, Type::kF64));
      return lower(t, reals);
    });
  };
}

// CPython raises where the C function makes a NaN or an infinity of its own.
Ref Checked(Tracer& t, Id result, const Ids& operands, const Ids& survivors = {}) {
  ExpectFinite(t, result, operands.front(), operands.back(), survivors);
  return MakeScalar(t, kFloat, result);
}

Lowering FromLibm(const std::string& name, size_t count) {
  return OfDoubles(count, [name](Tracer& t, const Ids& x) {
    return Checked(t, AllowsInexact(t) ? InexactMath(t, name, x) : t.CallMath(name, x), x);
  });
}

Lowering Scaled(double factor) {
  return OfDoubles(1, [factor](Tracer& t, const Ids& x) {
    return MakeScalar(t, kFloat, t.Emit(Opcode::kFloatMul, {x[0], t.Float(factor)}));
  });
}

}  // namespace

Id Classify(Tracer& t, const std::string& name, Id real) {
  if (name == "isnan") return CompareFloats(t, "!=", real, real);
  if (name == "isfinite") return t.Emit(Opcode::kFloatIsFinite, {real});
  return CompareFloats(t, "==", t.Intrinsic("fabs", {real}),
                       t.Float(std::numeric_limits<double>::infinity(), t.TypeOf(real)));
}

Ref ToPythonInt(Tracer& t, const Ref& number, const char* rounding, Kinds integers) {
  const auto group = [&](const KindList& kinds) {
    if (In(kinds[0], kFloats)) return 0;
    return In(kinds[0], integers) ? 1 : kNone;
  };
  return ByKinds(t, {number}, group, [&](const Refs& narrowed) {
    const Value& value = *narrowed[0];
    if (value.IsScalar(kFloats)) {
      const Id real = value.parts[kReal];
      return TruncateToInt(t, rounding != nullptr ? t.Intrinsic(rounding, {real}) : real,
                           rounding != nullptr);
    }
    const bool is_wide = (value.kinds & (Only(kUint64) | Only(kWideInt))) != 0;
    Value integer = *(is_wide ? MakeScalar(t, kWideInt, WideInteger(t, value))
                              : MakeScalar(t, kInt, value.parts[kInteger]));
    integer.bits = value.bits;
    return Make(std::move(integer));
  });
}

Ref CallOtherMathFunction(Tracer& t, const Arguments& arguments) {
  // np.bool_ may warn when it is used as an integer.
  const auto is_real = [](const Ref& value) {
    return value->IsScalar((kIntegers & ~Only(kNpBool)) | kFloats);
  };
  return std::ranges::all_of(arguments.values, is_real) ? CallPure(t, arguments) : nullptr;
}

void AddMathFunctions(LoweringTable& table) {
  for (const std::string name : {"sin",  "cos",   "tan",   "asin",  "acos", "atan", "sinh",  "cosh",
                                 "tanh", "asinh", "acosh", "atanh", "exp",  "exp2", "expm1", "log",
                                 "log2", "log10", "log1p", "cbrt",  "erf",  "erfc"}) {
    table["math." + name] = FromLibm(name, 1);
  }
  for (const std::string name : {"atan2", "fmod"}) table["math." + name] = FromLibm(name, 2);
  for (const std::string name : {"isnan", "isinf", "isfinite"}) {
    table["math." + name] = OfDoubles(1, [name](Tracer& t, const Ids& x) {
      return MakeScalar(t, kBool, Classify(t, name, x[0]));
    });
  }
  for (const char* name : {"floor", "ceil", "trunc"}) {
    table[std::string("math.") + name] = [name](Tracer& t, const Arguments& arguments) -> Ref {
      // np.float32 has no __trunc__, and NumPy's integers go through a float.
      const bool is_plain =
          arguments.ArePositional(1, 1) &&
          (name != std::string("trunc") || !In(kFloat32, arguments.values[0]->kinds));
      const Ref result =
          is_plain ? ToPythonInt(t, arguments.values[0], name, kPythonInts) : nullptr;
      return result ? result : CallOtherMathFunction(t, arguments);
    };
  }
  table["math.sqrt"] = OfDoubles(
      1, [](Tracer& t, const Ids& x) { return Checked(t, t.Intrinsic("sqrt", x), x, x); });
  table["math.pow"] =
      OfDoubles(2, [](Tracer& t, const Ids& x) { return Checked(t, Power(t, x[0], x[1]), x); });
  table["math.fabs"] = OfDoubles(
      1, [](Tracer& t, const Ids& x) { return MakeScalar(t, kFloat, t.Intrinsic("fabs", x)); });
  table["math.copysign"] = OfDoubles(
      2, [](Tracer& t, const Ids& x) { return MakeScalar(t, kFloat, t.Intrinsic("copysign", x)); });
  table["math.radians"] = Scaled(std::numbers::pi / 180);
  table["math.degrees"] = Scaled(180 / std::numbers::pi);
}

}  // namespace seamjit::exec::specialize
