#include "exec/specialize/numbers/scalar_ops.h"

#include <algorithm>
#include <array>
#include <set>

#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/complex_ops.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/integer_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// Groups of kinds that are not named by a result kind.
constexpr int kIntegerQuotient = kOtherKind + 1;
constexpr int kIntegerComparison = kOtherKind + 2;

bool IsBitwise(const std::string& op) { return op == "&" || op == "|" || op == "^"; }

// The type in which two numbers meet.
Kind CommonKind(Kind a, Kind b) {
  // np.float64 is a float, so a complex number on the left takes it for one.
  return a == kComplex && b == kFloat64 ? kComplex : Promote(a, b);
}

Kind ResultKind(const std::string& op, Kind a, Kind b) {
  if (a == kBool && b == kBool && IsBitwise(op)) return kBool;
  const Kind common = CommonKind(a, b);
  if (!In(common, kIntegers)) {
    const bool divides = op == "//" || op == "%";
    const bool shifts = op == "<<" || op == ">>";
    return IsBitwise(op) || shifts || (divides && In(common, kComplexes)) ? kOtherKind : common;
  }
  if (op == "/") return In(common, kNumPyKinds) ? kFloat64 : kFloat;
  if (common == kNpBool && !IsBitwise(op) && op != "+" && op != "*") return kOtherKind;
  return common;
}

// Kinds that differ only in what happens on an error share their code, since errors exit.
int GroupOf(Kind result) {
  if (result == kOtherKind) return kNone;
  if (result == kInt64) return kInt;
  return result == kFloat64 ? kFloat : result;
}

Rules RulesFor(const Value& a, const Value& b) {
  if (a.kinds == Only(kComplex) && b.IsScalar(Only(kFloat64) | ~kNumPyKinds))
    return {.python = true};
  return {.python = !a.IsScalar(kNumPyKinds) && !b.IsScalar(kNumPyKinds),
          .numpy = ((a.kinds | b.kinds) & kNumPyKinds) != 0};
}

// Python compares and divides ints exactly. Doubles agree while they hold the int.
void RequireExactDouble(Tracer& t, const Value& number) {
  if ((number.kinds & (Only(kInt) | Only(kWideInt))) == 0 || number.bits <= 53) return;
  const Id size = t.Intrinsic("fabs", {ToReal(t, number, Type::kF64)});
  t.Guard(t.Or(t.Emit(Opcode::kFloatLt, {size, t.Float(0x1p53)}), HasKind(t, number, ~kIntegers)),
          Reason::kDomain);
}

// NumPy refuses a Python int that its integer type cannot hold, even in a division.
void RequireWeakFit(Tracer& t, const Value& weak, const Value& strong) {
  const Kinds integers = strong.kinds & kNumPyKinds & kIntegers;
  if (integers == 0 || (weak.kinds & (Only(kInt) | Only(kWideInt))) == 0) return;
  for (const Kind kind : Members(integers)) {
    ToInteger(t, *NarrowScalar(t, weak, kIntegers), kind == kNpBool ? kInt64 : kind);
  }
}

Ref Arithmetic(Tracer& t, const std::string& op, const Value& a, const Value& b, Kind result) {
  const Rules rules = RulesFor(a, b);
  if (In(result, kBools)) {
    const Id x = ScalarTruth(t, a);
    const Id y = ScalarTruth(t, b);
    if (op == "^") return MakeScalar(t, result, t.Arithmetic(Opcode::kIntXor, x, y));
    return MakeScalar(t, result, op == "&" || op == "*" ? t.And(x, y) : t.Or(x, y));
  }
  if (In(result, kIntegers)) return NumPyIntegerBinary(t, op, a, b, result, rules);
  if (rules.numpy && !AssumeIgnored(t, kUnderflowError)) return nullptr;
  if (In(result, kComplexes)) return ComplexBinary(t, op, a, b, result, rules);
  if (a.IsScalar(kPythonInts) && b.IsScalar(kPythonInts)) {
    // Dividing by a power of two does not round again.
    if (b.literal == nullptr || py::handle(b.literal).attr("bit_count")().cast<int>() != 1) {
      RequireExactDouble(t, a);
      RequireExactDouble(t, b);
    }
  } else if (op == "/") {
    RequireWeakFit(t, a, b);
    RequireWeakFit(t, b, a);
  }
  const Type type = MachineType(result);
  const Id x = ToReal(t, a, type);
  return MakeScalar(t, result, FloatBinary(t, op, x, ToReal(t, b, type), rules));
}

// A sum that starts as 0.0 may still be that after its loop, though it seldom is. Carrying such a
// kind on would multiply the code of all that follows, so this exits on those that never occurred.
Refs WithKindsSeen(Tracer& t, const std::string& op, Refs operands) {
  const std::optional<ValueType> seen = t.feedback().ResultType();
  const auto is_number = [](const Ref& operand) { return operand->IsScalar(kNumbers); };
  if (!seen || seen->form != Form::kScalar || !Within(seen->kinds, kFloats | kComplexes) ||
      op == "**" || t.Failed(Reason::kType) || !std::ranges::all_of(operands, is_number)) {
    return operands;
  }
  std::set<int> groups;
  std::array<Kinds, 2> wanted = {};
  for (const KindList& kinds : Combinations(operands)) {
    const Kind result = ResultKind(op, kinds[0], kinds[1]);
    groups.insert(GroupOf(result));
    if (!In(result, seen->kinds)) continue;
    for (size_t i = 0; i < wanted.size(); ++i) wanted[i] |= Only(kinds[i]);
  }
  if (groups.size() == 1 || wanted[0] == 0) return operands;
  for (size_t i = 0; i < wanted.size(); ++i) operands[i] = RequireKinds(t, operands[i], wanted[i]);
  return operands;
}

Id Ordered(Tracer& t, const std::string& op, Id a, Id b, std::array<Opcode, 4> eq_ne_lt_le) {
  if (op[0] == '>') std::swap(a, b);
  if (op == "==" || op == "!=") return t.Arithmetic(eq_ne_lt_le[op == "==" ? 0 : 1], a, b);
  return t.Arithmetic(eq_ne_lt_le[op.size() == 1 ? 2 : 3], a, b);
}

}  // namespace

Ref ScalarBinary(Tracer& t, const std::string& op, const Ref& a, const Ref& b) {
  const auto kind_of = [&](const KindList& kinds) { return ResultKind(op, kinds[0], kinds[1]); };
  const auto group = [&](const KindList& kinds) {
    const bool are_ints = In(kinds[0], kPythonInts) && In(kinds[1], kPythonInts);
    // An int to a negative power is a float.
    if (are_ints && (op == "/" || op == "**")) return kIntegerQuotient;
    return GroupOf(kind_of(kinds));
  };
  if (!a->IsScalar(kPythonInts) || !b->IsScalar(kPythonInts)) {
    t.NeedExact(*a);
    t.NeedExact(*b);
  }
  return ByKinds(t, WithKindsSeen(t, op, {a, b}), group, [&](const Refs& operands) -> Ref {
    const Value& x = *operands[0];
    const Value& y = *operands[1];
    Kind result = kind_of({FirstOf(x.kinds), FirstOf(y.kinds)});
    if (In(result, Only(kInt) | Only(kWideInt)) && !RulesFor(x, y).numpy) {
      return PythonIntegerBinary(t, op, x, y);
    }
    if (result == kInt) result = kInt64;
    const Ref payload = Arithmetic(t, op, x, y, result);
    return payload ? WithKindFrom(t, payload, operands, kind_of) : nullptr;
  });
}

Ref ScalarUnary(Tracer& t, const std::string& op, const Ref& a) {
  if (op == "+" && (a->kinds & kNamedNans) != 0) return nullptr;
  const auto group = [&](const KindList& kinds) -> int {
    const Kind kind = kinds[0];
    if (kind == kNpBool) return op == "~" || op == "abs" ? kind : kNone;
    // ~True warns from Python 3.12.
    if (op == "~" && (kind == kBool || !In(kind, kIntegers))) return kNone;
    return kind == kFloat64 ? kFloat : kind;
  };
  return ByKinds(t, {a}, group, [&](const Refs& operands) -> Ref {
    const Value& x = *operands[0];
    const Kind kind = FirstOf(x.kinds);
    if (kind == kNpBool)
      return op == "~" ? MakeScalar(t, kind, t.Not(ScalarTruth(t, x))) : operands[0];
    if (In(kind, kIntegers)) return IntegerUnary(t, op, x);
    if (op == "abs" && In(kind, kComplexes)) return ComplexAbs(t, x);
    Value result{x, x.parts};
    for (const ScalarPart half : {kReal, kImaginary}) {
      Id& part = result.parts[half];
      if (part == kNone || op == "+") continue;
      part = op == "-" ? t.Emit(Opcode::kFloatNeg, {part}) : t.Intrinsic("fabs", {part});
    }
    return Make(std::move(result));
  });
}

Id CompareIntegers(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  const bool is_wide = ((a.kinds | b.kinds) & (Only(kWideInt) | Only(kUint64))) != 0;
  const auto exact = [&](const Value& v) {
    return is_wide ? WideInteger(t, v) : v.parts[kInteger];
  };
  const Id x = exact(a);
  return Ordered(t, op, x, exact(b),
                 {Opcode::kIntEq, Opcode::kIntNe, Opcode::kIntLt, Opcode::kIntLe});
}

Id CompareFloats(Tracer& t, const std::string& op, Id a, Id b) {
  return Ordered(t, op, a, b,
                 {Opcode::kFloatEq, Opcode::kFloatNe, Opcode::kFloatLt, Opcode::kFloatLe});
}

Ref Compare(Tracer& t, const std::string& op, const Ref& a, const Ref& b) {
  const auto common_of = [](const KindList& kinds) { return CommonKind(kinds[0], kinds[1]); };
  const auto group = [&](const KindList& kinds) {
    if (In(kinds[0], kIntegers) && In(kinds[1], kIntegers)) {
      const Kinds both = Only(kinds[0]) | Only(kinds[1]);
      return both == (Only(kNpBool) | Only(kWideInt)) ? kNone : kIntegerComparison;
    }
    const bool orders = op != "==" && op != "!=";
    return orders && In(common_of(kinds), kComplexes) ? kNone : GroupOf(common_of(kinds));
  };
  return ByKinds(t, {a, b}, group, [&](const Refs& operands) -> Ref {
    const Value& x = *operands[0];
    const Value& y = *operands[1];
    Id holds = kNone;
    if (x.IsScalar(kIntegers) && y.IsScalar(kIntegers)) {
      holds = CompareIntegers(t, op, x, y);
    } else {
      const Type type = MachineType(common_of({FirstOf(x.kinds), FirstOf(y.kinds)}));
      if (RulesFor(x, y).python) {
        RequireExactDouble(t, x);
        RequireExactDouble(t, y);
      }
      const Id real = ToReal(t, x, type);
      holds = CompareFloats(t, op, real, ToReal(t, y, type));
      if (((x.kinds | y.kinds) & kComplexes) != 0) {
        const Id half = ToImaginary(t, x, type);
        const Id also = CompareFloats(t, op, half, ToImaginary(t, y, type));
        holds = op == "==" ? t.And(holds, also) : t.Or(holds, also);
      }
    }
    return WithKindFrom(t, MakeScalar(t, kBool, holds), operands, [&](const KindList& kinds) {
      return In(common_of(kinds), kNumPyKinds) ? kNpBool : kBool;
    });
  });
}

}  // namespace seamjit::exec::specialize
