#include "exec/specialize/numbers/integer_ops.h"

#include <algorithm>
#include <bit>

#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/numbers/big_integers.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

int WidthOf(Type type) { return type == Type::kI128 ? 128 : 64; }
Id Low(Tracer& t, const Value& integer) {
  return t.Resize(IsBigInteger(integer) ? Low128(t, integer) : integer.parts[kInteger], Type::kI64);
}
bool IsWide(const Value& integer) { return In(kWideInt, integer.kinds); }
bool IsSum(const std::string& op) { return op == "+" || op == "-" || op == "*"; }

Kinds SeenKinds(const Tracer& t) {
  const std::optional<ValueType> seen = t.feedback().ResultType();
  if (!seen) return 0;
  if (seen->form == Form::kTuple) return seen->items.empty() ? 0 : seen->items[0].kinds;
  return seen->form == Form::kScalar ? seen->kinds : Only(kWideInt);
}

Id FitsInt64(Tracer& t, Id wide) {
  return t.Eq(wide, t.Resize(t.Resize(wide, Type::kI64), Type::kI128));
}

Id CheckedShiftLeft(Tracer& t, Id a, Id count) {
  t.Guard(t.Below(count, t.Int(WidthOf(t.TypeOf(a)))), Reason::kOverflow);
  count = t.Resize(count, t.TypeOf(a));
  const Id shifted = t.Emit(Opcode::kIntShl, {a, count});
  t.Guard(t.Eq(t.Emit(Opcode::kIntShr, {shifted, count}), a), Reason::kOverflow);
  return shifted;
}

Id CheckedDivision(Tracer& t, const std::string& op, Id a, Id b) {
  const bool is_positive = t.KnownInt(b) ? *t.KnownInt(b) > 0 : !t.Failed(Reason::kDivisor);
  if (is_positive) {
    t.Guard(t.Lt(t.Like(b, 0), b), Reason::kDivisor);
  } else {
    const Id least = t.Emit(Opcode::kIntShl, {t.Like(a, 1), t.Like(a, WidthOf(t.TypeOf(a)) - 1)});
    t.Guard(t.And(t.IsNonZero(b), t.Or(t.Ne(a, least), t.Ne(b, t.Like(b, -1)))), Reason::kDivisor);
  }
  return FloorDivision(t, op, a, b, is_positive);
}

Id UnsignedDivision(Tracer& t, const std::string& op, Id a, Id b) {
  t.Guard(t.IsNonZero(b), Reason::kDivisor);
  return t.Emit(op == "%" ? Opcode::kUintRem : Opcode::kUintDiv, {a, b});
}

Id CheckedPower(Tracer& t, Id base, Id exponent) {
  constexpr int64_t kMaxUnrolled = 8;
  if (const auto known = t.KnownInt(exponent); known && *known >= 0 && *known <= kMaxUnrolled) {
    Id power = *known == 0 ? t.Like(base, 1) : base;
    for (int64_t i = 1; i < *known; ++i) power = CheckedArithmetic(t, "*", power, base);
    return power;
  }
  if (t.TypeOf(base) == Type::kI128) t.Guard(FitsInt64(t, base), Reason::kDomain);
  const Id power = t.CallMath("seamjit_int_power", {t.Resize(base, Type::kI64), exponent});
  t.Guard(t.Ne(power, t.Int(INT64_MIN)), Reason::kDomain);
  return power;
}

Ref Unsigned(Tracer& t, Id value, int bits) {
  return PythonInt(t, bits > 63 ? t.Resize(value, Type::kI128, false) : value, bits);
}

// Only the low 64 bits of `value` count, so it need not have been worked out in full.
Ref Masked(Tracer& t, const Value& value, const Value& mask) {
  t.NeedExact(mask);
  int bits = mask.bits;
  if (bits > 64) {
    bits = IsWide(mask) ? 64 : 63;
    ToInteger(t, mask, kUint64);
  }
  return Unsigned(t, t.And(Low(t, value), Low(t, mask)), std::min(bits, value.bits));
}

// How many bits a constant keeps, as the mask of & or as a power of two after %. 0 if it is
// neither.
int64_t BitsKeptBy(const std::string& op, const Value& constant) {
  const py::handle number = constant.literal;
  if (!number || number <= py::int_(0)) return 0;
  const auto length = number.attr("bit_length")().cast<int64_t>();
  if (op == "&") return length;
  return op == "%" && number.attr("bit_count")().cast<int64_t>() == 1 ? length - 1 : 0;
}

// A constant mask of 65 to 128 bits.
Ref TryLongMask(Tracer& t, const std::string& op, const Value& value, const Value& constant) {
  const int64_t bits = BitsKeptBy(op, constant);
  if (bits <= 64 || bits > 128) return nullptr;
  Id mask = Low128(t, constant);
  if (op == "%") mask = t.Emit(Opcode::kIntSub, {mask, t.Like(mask, 1)});
  const Id kept = t.And(Low128(t, value), mask);
  return bits == 128 ? Natural128(t, kept) : PythonInt(t, kept, static_cast<int>(bits));
}

// (x * y + z) % modulus, with no product that could overflow.
Ref TryProductModulo(Tracer& t, const Value& dividend, const Value& modulus) {
  if (dividend.product.empty() || IsBigInteger(modulus) || t.Failed(Reason::kDivisor))
    return nullptr;
  const auto exact = [&](const Value& integer) {
    t.NeedExact(integer);
    return WideInteger(t, integer);
  };
  const Refs& terms = dividend.product;
  const Id m = exact(modulus);
  t.Guard(t.Lt(t.Like(m, 0), m), Reason::kDivisor);
  Id rest = t.CallMath("seamjit_product_modulo", {exact(*terms[0]), exact(*terms[1]), m});
  if (terms.size() > 2) {
    rest = t.Emit(Opcode::kIntAdd, {rest, FloorDivision(t, "%", exact(*terms[2]), m, true)});
    rest = t.Select(t.Below(rest, m), rest, t.Emit(Opcode::kIntSub, {rest, m}));
  }
  return PythonInt(t, rest, std::min(modulus.bits, IsWide(modulus) ? 127 : 63));
}

Refs TermsOfProduct(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  if (IsBigInteger(a) || IsBigInteger(b)) return {};
  if (op == "*" && In(kWideInt, SeenKinds(t))) return {Make(a), Make(b)};
  if (op == "+" && a.product.size() == 2) return {a.product[0], a.product[1], Make(b)};
  if (op == "+" && b.product.size() == 2) return {b.product[0], b.product[1], Make(a)};
  return {};
}

Ref TryMask(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  if (op == "%" && b.literal != nullptr && b.bits >= 1 && b.bits <= 65 &&
      py::handle(b.literal).attr("bit_count")().cast<int>() == 1) {
    const int64_t mask =
        b.bits == 65 ? -1 : static_cast<int64_t>((uint64_t{1} << (b.bits - 1)) - 1);
    return Unsigned(t, t.And(Low(t, a), t.Int(mask)), b.bits - 1);
  }
  if (op == "%") {
    const Ref masked = TryLongMask(t, op, a, b);
    return masked ? masked : TryProductModulo(t, a, b);
  }
  if (op != "&") return nullptr;
  if (std::min(a.bits, b.bits) <= 64) return a.bits < b.bits ? Masked(t, b, a) : Masked(t, a, b);
  if (Ref masked = a.literal != nullptr ? TryLongMask(t, op, b, a) : TryLongMask(t, op, a, b))
    return masked;
  if (a.wrapped_at.empty() == b.wrapped_at.empty() || t.Failed(Reason::kDomain)) return nullptr;
  const Value& mask = a.wrapped_at.empty() ? a : b;
  return mask.literal != nullptr || IsBigInteger(mask)
             ? nullptr
             : Masked(t, a.wrapped_at.empty() ? b : a, mask);
}

// Guesses that the result will only be masked. Any other use marks this site for the next round.
Ref Wrapping(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  constexpr int64_t kMaxShift = 1 << 16;
  Id low = kNone;
  Id low128 = kNone;
  if (op == "<<") {
    const Id count = ToInteger(t, b, kInt64);
    t.Guard(t.Below(count, t.Int(kMaxShift)), Reason::kDomain);
    low = t.Select(t.Lt(count, t.Int(64)), t.Emit(Opcode::kIntShl, {Low(t, a), count}), t.Int(0));
    const Id shifted = t.Emit(Opcode::kIntShl, {Low128(t, a), t.Resize(count, Type::kI128)});
    low128 = t.Select(t.Lt(count, t.Int(128)), shifted, t.Like(shifted, 0));
  } else {
    low = t.Emit(*WrappingOpcode(op), {Low(t, a), Low(t, b)});
    low128 = t.Emit(*WrappingOpcode(op), {Low128(t, a), Low128(t, b)});
  }
  Value result = *MakeScalar(t, kInt, low);
  result.low128 = low128;
  result.product = TermsOfProduct(t, op, a, b);
  std::set<int> sites = {t.site};
  sites.insert(a.wrapped_at.begin(), a.wrapped_at.end());
  sites.insert(b.wrapped_at.begin(), b.wrapped_at.end());
  result.wrapped_at.assign(sites.begin(), sites.end());
  return Make(std::move(result));
}

Ref PythonPower(Tracer& t, const Value& a, const Value& b, Id base) {
  const Id exponent = ToInteger(t, b, kInt64);
  const auto whole = [&] { return PythonInt(t, CheckedPower(t, base, exponent)); };
  if (!In(kFloat, SeenKinds(t)) && t.KnownInt(exponent).value_or(0) >= 0) return whole();
  return Choose(t, t.Le(t.Int(0), exponent), whole, [&] {
    const Id x = ToReal(t, a, Type::kF64);
    return MakeScalar(t, kFloat,
                      FloatBinary(t, "**", x, ToReal(t, b, Type::kF64), {.python = true}));
  });
}

Id InRange(Tracer& t, Id value, Kind kind, bool wraps) {
  if (wraps) return WrapInteger(t, value, kind);
  t.Guard(t.Eq(value, WrapInteger(t, value, kind)), Reason::kOverflow);
  return value;
}

}  // namespace

Id CheckedArithmetic(Tracer& t, const std::string& op, Id a, Id b) {
  if (t.slow_path == nullptr) {
    const Opcode sum = op == "+" ? Opcode::kIntAddChecked : Opcode::kIntSubChecked;
    return t.EmitChecked(op == "*" ? Opcode::kIntMulChecked : sum, {a, b}, Reason::kOverflow);
  }
  const Type type = t.TypeOf(a);
  if (type == Type::kI128) t.Guard(t.And(FitsInt64(t, a), FitsInt64(t, b)), Reason::kOverflow);
  const Id wide = t.Emit(*WrappingOpcode(op), {t.Resize(a, Type::kI128), t.Resize(b, Type::kI128)});
  if (type == Type::kI64) t.Guard(FitsInt64(t, wide), Reason::kOverflow);
  return t.Resize(wide, type);
}

Ref PythonInt(Tracer& t, Id value, int bits) {
  bool is_wide = t.TypeOf(value) == Type::kI128 && bits > 63;
  if (is_wide && SeenKinds(t) == Only(kInt) && !t.Failed(Reason::kOverflow)) {
    t.Guard(FitsInt64(t, value), Reason::kOverflow);
    is_wide = false;
  }
  Value result = *MakeScalar(t, is_wide ? kWideInt : kInt, value);
  result.bits = bits >= kAnyBits ? kAnyBits : std::min(bits, is_wide ? 127 : 63);
  return Make(std::move(result));
}

std::optional<Opcode> WrappingOpcode(const std::string& op) {
  static const std::map<std::string, Opcode> codes = {
      {"+", Opcode::kIntAdd}, {"-", Opcode::kIntSub}, {"*", Opcode::kIntMul},
      {"&", Opcode::kIntAnd}, {"|", Opcode::kIntOr},  {"^", Opcode::kIntXor}};
  const auto found = codes.find(op);
  return found != codes.end() ? std::optional(found->second) : std::nullopt;
}

Id FloorDivision(Tracer& t, const std::string& op, Id a, Id b, bool divisor_is_positive) {
  const Id zero = t.Like(a, 0);
  const auto known = t.KnownInt(b);
  if (known && *known > 0 && std::has_single_bit(static_cast<uint64_t>(*known))) {
    if (op == "%") return t.And(a, t.Like(a, *known - 1));
    return t.Emit(Opcode::kIntShr, {a, t.Like(a, std::countr_zero(static_cast<uint64_t>(*known)))});
  }
  if (op == "%" && !known && divisor_is_positive && t.TypeOf(a) == Type::kI64) {
    return t.Emit(Opcode::kIntModulo, {a, b});
  }
  const Id remainder = t.Emit(Opcode::kIntRem, {a, b});
  const Id rounded_up =
      divisor_is_positive
          ? t.Lt(remainder, zero)
          : t.And(t.IsNonZero(remainder), t.Lt(t.Arithmetic(Opcode::kIntXor, remainder, b), zero));
  if (op == "%") return t.Emit(Opcode::kIntAdd, {remainder, t.Select(rounded_up, b, zero)});
  return t.Emit(Opcode::kIntSub,
                {t.Emit(Opcode::kIntDiv, {a, b}), t.Resize(rounded_up, t.TypeOf(a))});
}

Ref ModularBinary(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  if (Ref masked = TryMask(t, op, a, b)) return masked;
  const bool wraps = WrappingOpcode(op) || (op == "<<" && !IsBigInteger(b));
  if (wraps && !t.knowledge.exact_sites.contains(t.site)) return Wrapping(t, op, a, b);
  t.NeedExact(a);
  t.NeedExact(b);
  return nullptr;
}

Ref PythonIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  if (Ref modular = ModularBinary(t, op, a, b)) return modular;
  const bool shifts = op == "<<" || op == ">>" || op == "**";
  const bool grows = (IsSum(op) || op == "<<" || op == "**") && In(kWideInt, SeenKinds(t));
  const Type type = IsWide(a) || (IsWide(b) && !shifts) || grows ? Type::kI128 : Type::kI64;
  const Id x = t.Resize(a.parts[kInteger], type);
  if (op == "**") return PythonPower(t, a, b, x);
  if (shifts) {
    const Id count = ToInteger(t, b, kInt64);
    t.Guard(t.Le(t.Int(0), count), Reason::kDomain);
    const int known =
        static_cast<int>(std::clamp<int64_t>(t.KnownInt(count).value_or(0), 0, kAnyBits));
    if (op == "<<")
      return PythonInt(t, CheckedShiftLeft(t, x, count),
                       t.KnownInt(count) ? a.bits + known : kAnyBits);
    const Id capped = t.Resize(t.Min(count, t.Int(WidthOf(type) - 1)), type);
    return PythonInt(t, t.Emit(Opcode::kIntShr, {x, capped}),
                     a.bits == kAnyBits ? kAnyBits : std::max(a.bits - known, 0));
  }
  const Id y = t.Resize(b.parts[kInteger], type);
  const int widest = std::max(a.bits, b.bits);
  if (op == "//" || op == "%") {
    // Where the divisor varies, the signed form has a shortcut for small dividends.
    if (widest == 64 || (widest < 64 && t.KnownInt(y)))
      return Unsigned(t, UnsignedDivision(t, op, Low(t, a), Low(t, b)),
                      op == "%" ? b.bits : a.bits);
    const Id result = CheckedDivision(t, op, x, y);
    if (op == "//") return PythonInt(t, result);
    return PythonInt(t, IsWide(b) ? result : t.Resize(result, Type::kI64), b.bits);
  }
  if (!IsSum(op)) return PythonInt(t, t.Emit(*WrappingOpcode(op), {x, y}), widest);
  int bits = op == "*" ? a.bits + b.bits : widest + 1;
  const bool cannot_overflow =
      bits < WidthOf(type) || (type == Type::kI128 && !IsWide(a) && !IsWide(b));
  if (op == "-") bits = kAnyBits;
  if (!cannot_overflow) return PythonInt(t, CheckedArithmetic(t, op, x, y), bits);
  if (op == "*") return PythonInt(t, t.Mul(x, y), bits);
  return PythonInt(t, op == "+" ? t.Add(x, y) : t.Sub(x, y), bits);
}

Ref NumPyIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b, Kind kind,
                       Rules rules) {
  const Id x = ToInteger(t, a, kind);
  const Id y = ToInteger(t, b, kind);
  const bool is_unsigned = In(kind, kUnsigned);
  const auto result = [&](Id value) { return MakeScalar(t, kind, value); };
  if (op == "<<" || op == ">>") {
    t.Guard(t.Below(y, t.Int(8L * InfoOf(kind).size)), Reason::kDomain);
    if (op == ">>") return result(t.Emit(is_unsigned ? Opcode::kUintShr : Opcode::kIntShr, {x, y}));
    return result(rules.python ? CheckedShiftLeft(t, x, y)
                               : WrapInteger(t, t.Emit(Opcode::kIntShl, {x, y}), kind));
  }
  if (op == "//" || op == "%") {
    if (is_unsigned) return result(UnsignedDivision(t, op, x, y));
    const Id value = CheckedDivision(t, op, x, y);
    return result(op == "//" && t.KnownInt(y).value_or(0) <= 0 ? InRange(t, value, kind, false)
                                                               : value);
  }
  if (op == "**") {
    if (kind == kUint64) t.Guard(t.Le(t.Int(0), x), Reason::kDomain);
    return result(InRange(t, CheckedPower(t, x, y), kind, true));
  }
  const Opcode code = *WrappingOpcode(op);
  if (!IsSum(op)) return result(t.Emit(code, {x, y}));
  const bool wraps = !rules.python && AssumeIgnored(t, kOverflowError);
  if (wraps || InfoOf(kind).size < 8) return result(InRange(t, t.Emit(code, {x, y}), kind, wraps));
  if (kind == kInt64) return result(CheckedArithmetic(t, op, x, y));
  const Id wide = t.Emit(code, {t.Resize(x, Type::kI128, false), t.Resize(y, Type::kI128, false)});
  const Id low = t.Resize(wide, Type::kI64);
  t.Guard(t.Eq(wide, t.Resize(low, Type::kI128, false)), Reason::kOverflow);
  return result(low);
}

Ref IntegerUnary(Tracer& t, const std::string& op, const Value& a) {
  t.NeedExact(a);
  const Kind kind = FirstOf(a.kinds);
  const bool is_python = In(kind, kPythonInts);
  Id x = a.parts[kInteger];
  if (is_python && In(kWideInt, SeenKinds(t))) x = t.Resize(x, Type::kI128);
  const Id zero = t.Like(x, 0);
  if (op == "~") {
    x = t.Arithmetic(Opcode::kIntXor, x, t.Like(x, -1));
    if (In(kind, kUnsigned)) x = WrapInteger(t, x, kind);
  } else if (In(kind, kUnsigned)) {
    if (op == "-") t.Guard(t.Eq(x, zero), Reason::kOverflow);
  } else if (op != "+") {
    Id negated = CheckedArithmetic(t, "-", zero, x);
    if (!is_python) negated = InRange(t, negated, kind, false);
    x = op == "-" ? negated : t.Max(x, negated);
  }
  return is_python ? PythonInt(t, x) : MakeScalar(t, kind, x);
}

}  // namespace seamjit::exec::specialize
