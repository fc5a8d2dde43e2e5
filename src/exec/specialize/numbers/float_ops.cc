#include "exec/specialize/numbers/float_ops.h"

#include <algorithm>
#include <cmath>

#include "exec/codegen/machine_code.h"
#include "exec/codegen/vector_library.h"
#include "exec/specialize/assumptions.h"
#include "interp/error_state.h"
#include "ir/passes/expand_powers.h"

namespace seamjit::exec::specialize {
namespace {

#ifdef __GLIBC__
constexpr bool kPowIsNearlyExact = true;
#else
constexpr bool kPowIsNearlyExact = false;
#endif
constexpr int kMaxInexactPower = 16;

Id InexactPower(Tracer& t, Id base, unsigned exponent) {
  if (exponent == 1) return base;
  const Id half = InexactPower(t, base, exponent / 2);
  const Id even = t.Emit(Opcode::kFloatMul, {half, half}, Type::kVoid, kInexact);
  return exponent % 2 == 0 ? even : t.Emit(Opcode::kFloatMul, {even, base}, Type::kVoid, kInexact);
}

void Defer(Tracer& t, Id result, const Ids& survivors) {
  std::erase_if(t.state.unchecked, [&](Id id) { return std::ranges::count(survivors, id) != 0; });
  t.state.unchecked.push_back(result);
}

bool ChecksEachOp(Tracer& t) { return t.frame().unit->sees_non_finite; }

}  // namespace

bool AllowsInexact(Tracer& t) { return t.frame().unit->program.fastmath; }

Id InexactMath(Tracer& t, const std::string& name, Ids operands) {
  const std::span<const Symbol> library = VectorMathSymbols();
  if (!library.empty() && std::ranges::count(t.spec.symbols, library[0].name, &Symbol::name) == 0) {
    std::ranges::copy(library, std::back_inserter(t.spec.symbols));
  }
  const Type type = t.TypeOf(operands[0]);
  const std::string exact = type == Type::kF32 ? name + "f" : name;
  const auto form = VectorFormOf(exact);
  return t.Emit(Opcode::kCallMath, std::move(operands), type, 0, form ? form->scalar : exact);
}

Id Power(Tracer& t, Id base, Id exponent) {
  const double known = t.KnownFloat(exponent).value_or(0);
  if (AllowsInexact(t) && known == std::floor(known) && known >= 2 && known <= kMaxInexactPower) {
    return InexactPower(t, base, static_cast<unsigned>(known));
  }
  const Id power = t.CallMath("pow", {base, exponent});
  if (t.KnownFloat(exponent) && t.TypeOf(base) == Type::kF64 && kPowIsNearlyExact && HostHasFma()) {
    t.graph.ops[power].number = ir::kNearlyExactPower;
  }
  return power;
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
  const bool may_warn = rules.numpy && !AllowsInexact(t) && !AssumeIgnored(t, kAllFloatErrors);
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
  const Id result = t.Emit(codes.at(op), {a, b}, Type::kVoid, AllowsInexact(t) ? kInexact : 0);
  if (may_warn) ExpectFinite(t, result, a, b, op == "/" ? Ids{a} : Ids{a, b});
  return result;
}

}  // namespace seamjit::exec::specialize
