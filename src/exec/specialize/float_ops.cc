#include "exec/specialize/float_ops.h"

#include <algorithm>
#include <cmath>

#include "exec/codegen/machine_code.h"
#include "exec/specialize/assumptions.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// glibc's pow is within 0.514 ULP for results in this range. So it is correctly rounded unless the
// true power is within 0.014 ULP of a tie, which is what scaling the residual by kMargin finds.
#ifdef __GLIBC__
constexpr bool kPowIsNearlyExact = true;
#else
constexpr bool kPowIsNearlyExact = false;
#endif
constexpr double kMargin = 1.03;
constexpr double kLeastPower = 0x1p-100;
constexpr double kGreatestPower = 0x1p100;
constexpr int kMaxShortPower = 16;

struct DoubleDouble {
  Id high;
  Id low;
};

Id Negated(Tracer& t, Id value) { return t.Emit(Opcode::kFloatNeg, {value}); }
Id Fma(Tracer& t, Id a, Id b, Id c) { return t.Intrinsic("fma", {a, b, c}); }

DoubleDouble DoubleDoubleProduct(Tracer& t, DoubleDouble a, DoubleDouble b) {
  const Id high = t.Emit(Opcode::kFloatMul, {a.high, b.high});
  Id low = Fma(t, a.high, b.high, Negated(t, high));
  if (a.low != kNone) low = Fma(t, a.low, b.high, low);
  if (b.low != kNone) low = Fma(t, a.high, b.low, low);
  return {high, low};
}

DoubleDouble Normalised(Tracer& t, DoubleDouble value) {
  const Id sum = t.Emit(Opcode::kFloatAdd, {value.high, value.low});
  return {sum,
          t.Emit(Opcode::kFloatSub, {value.low, t.Emit(Opcode::kFloatSub, {sum, value.high})})};
}

// The power to about 100 bits, for the exponents that programs spell out.
std::optional<DoubleDouble> PrecisePower(Tracer& t, Id base, double exponent) {
  if (exponent == 0.5) {
    const Id root = t.Intrinsic("sqrt", {base});
    const Id residual = Fma(t, Negated(t, root), root, base);
    return {{root, t.Emit(Opcode::kFloatDiv, {residual, t.Emit(Opcode::kFloatAdd, {root, root})})}};
  }
  if (exponent != std::floor(exponent) || exponent < 2 || exponent > kMaxShortPower) return {};
  const auto whole = static_cast<unsigned>(exponent);
  DoubleDouble power = {base, kNone};
  for (int bit = std::bit_width(whole) - 2; bit >= 0; --bit) {
    power = DoubleDoubleProduct(t, power, power);
    if (((whole >> bit) & 1U) != 0) power = DoubleDoubleProduct(t, power, {base, kNone});
  }
  return whole == 2 ? power : Normalised(t, power);
}

void Defer(Tracer& t, Id result, const Ids& survivors) {
  std::erase_if(t.state.unchecked, [&](Id id) { return std::ranges::count(survivors, id) != 0; });
  t.state.unchecked.push_back(result);
}

bool ChecksEachOp(Tracer& t) { return t.frame().unit->sees_non_finite; }

}  // namespace

Id Power(Tracer& t, Id base, Id exponent) {
  const auto call = [&] { return Ids{t.CallMath("pow", {base, exponent})}; };
  const std::optional<double> known = t.KnownFloat(exponent);
  if (!known || t.TypeOf(base) != Type::kF64 || !kPowIsNearlyExact || !HostHasFma())
    return call()[0];
  const std::optional<DoubleDouble> power = PrecisePower(t, base, *known);
  if (!power) return call()[0];
  const Id size = t.Intrinsic("fabs", {power->high});
  const Id in_range = t.And(CompareFloats(t, "<", t.Float(kLeastPower), size),
                            CompareFloats(t, "<", size, t.Float(kGreatestPower)));
  const Id clear_of_ties =
      CompareFloats(t, "==", Fma(t, power->low, t.Float(kMargin), power->high), power->high);
  return t.If(
      t.And(clear_of_ties, in_range), [&] { return Ids{power->high}; }, call,
      Builder::Rare::kSecond)[0];
}

Id FloatFloorDivision(Tracer& t, const std::string& op, Id a, Id b) {
  const Type type = t.TypeOf(a);
  const Id zero = t.Zero(type);
  const auto general = [&]() -> Ids {
    const Id remainder = t.CallMath("fmod", {a, b});
    const Id is_zero = CompareFloats(t, "==", remainder, zero);
    const Id signs_differ =
        t.Ne(CompareFloats(t, "<", b, zero), CompareFloats(t, "<", remainder, zero));
    const Id adjusts = t.And(t.Not(is_zero), signs_differ);
    if (op == "%") {
      return {t.Select(is_zero, t.Intrinsic("copysign", {zero, b}),
                       t.Select(adjusts, t.Emit(Opcode::kFloatAdd, {remainder, b}), remainder))};
    }
    const Id one = t.Float(1, type);
    Id quotient = t.Emit(Opcode::kFloatDiv, {t.Emit(Opcode::kFloatSub, {a, remainder}), b});
    quotient = t.Select(adjusts, t.Emit(Opcode::kFloatSub, {quotient, one}), quotient);
    const Id below = t.Intrinsic("floor", {quotient});
    const Id nearer_above =
        CompareFloats(t, ">", t.Emit(Opcode::kFloatSub, {quotient, below}), t.Float(0.5, type));
    return {t.Select(CompareFloats(t, "==", quotient, zero),
                     t.Intrinsic("copysign", {zero, t.Emit(Opcode::kFloatDiv, {a, b})}),
                     t.Select(nearer_above, t.Emit(Opcode::kFloatAdd, {below, one}), below))};
  };
  if (op != "%") return general()[0];
  // A periodic coordinate is nearly always inside its box, and fmod is slow.
  const Id is_inside = t.And(CompareFloats(t, "<", zero, a), CompareFloats(t, "<", a, b));
  return t.If(is_inside, [&] { return Ids{a}; }, general)[0];
}

void RequireFinite(Tracer& t, Id result, const Ids& survivors) {
  if (ChecksEachOp(t)) {
    t.Guard(t.Emit(Opcode::kFloatIsFinite, {result}), Reason::kDomain);
  } else {
    Defer(t, result, survivors);
  }
}

void ExpectFinite(Tracer& t, Id result, Id a, Id b, const Ids& survivors) {
  if (!ChecksEachOp(t)) return Defer(t, result, survivors);
  const auto inherited = [&] {
    const char* test = t.TypeOf(result) == Type::kF32 ? "seamjit_is_quietf" : "seamjit_is_quiet";
    t.Guard(t.IsNonZero(t.Emit(Opcode::kCallMath, {a, b, result}, Type::kI64, 0, test)),
            Reason::kDomain);
    return Ids{};
  };
  t.If(
      t.Emit(Opcode::kFloatIsFinite, {result}), [] { return Ids{}; }, inherited,
      Builder::Rare::kSecond);
}

Id FloatBinary(Tracer& t, const std::string& op, Id a, Id b, Rules rules) {
  const bool may_warn = rules.numpy && !AssumeIgnored(t, kAllFloatErrors);
  const auto require_divisor = [&] {
    if (t.KnownFloat(b).value_or(0) != 0) return;
    t.Guard(CompareFloats(t, "!=", b, t.Zero(t.TypeOf(b))), Reason::kDomain);
  };
  if (op == "**") {
    const Id power = Power(t, a, b);
    const bool grows = t.KnownFloat(b).value_or(0) > 0;
    if (may_warn || rules.python) ExpectFinite(t, power, a, b, grows ? Ids{a} : Ids{});
    return power;
  }
  if (op == "//" || op == "%") {
    require_divisor();
    const Id result = FloatFloorDivision(t, op, a, b);
    if (may_warn) ExpectFinite(t, result, a, b);
    return result;
  }
  static const std::map<std::string, Opcode> codes = {{"+", Opcode::kFloatAdd},
                                                      {"-", Opcode::kFloatSub},
                                                      {"*", Opcode::kFloatMul},
                                                      {"/", Opcode::kFloatDiv}};
  if (op == "/" && rules.python && (!may_warn || ChecksEachOp(t))) require_divisor();
  const Id result = t.Emit(codes.at(op), {a, b});
  if (may_warn) ExpectFinite(t, result, a, b, op == "/" ? Ids{a} : Ids{a, b});
  return result;
}

}  // namespace seamjit::exec::specialize
