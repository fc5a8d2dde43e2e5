#include "exec/specialize/numbers/scalars.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/numbers/nans.h"

namespace seamjit::exec::specialize {
namespace {

constexpr size_t kMaxCombinations = 36;

Id IntegerToDouble(Tracer& t, const Value& integer) {
  const Id value = integer.parts[kInteger];
  if (const auto known = t.KnownInt(value); known && *known >= 0) {
    return t.Float(static_cast<double>(*known));
  }
  // Adding zero turns -0.0, which no integer is, into 0.0.
  if (integer.rounded != kNone) return t.Emit(Opcode::kFloatAdd, {integer.rounded, t.Float(0)});
  if (integer.bits == 64) {
    return t.Emit(Opcode::kUintToFloat, {t.Resize(value, Type::kI64)}, Type::kF64);
  }
  return t.Emit(Opcode::kIntToFloat, {In(kUint64, integer.kinds) ? WideInteger(t, integer) : value},
                Type::kF64);
}

Id ToFloatType(Tracer& t, Id real, Type type, bool may_overflow) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  const auto known = t.KnownFloat(real);
  const bool fits = known && (std::abs(*known) <= kLargest || !std::isfinite(*known));
  if (type == Type::kF32 && t.TypeOf(real) == Type::kF64 && may_overflow && !fits) {
    const Id single = t.ResizeFloat(real, type);
    t.Guard(t.Or(t.Emit(Opcode::kFloatIsFinite, {single}),
                 t.Not(t.Emit(Opcode::kFloatIsFinite, {real}))),
            Reason::kDomain);
    return single;
  }
  return t.ResizeFloat(real, type);
}

Id Bound(Tracer& t, Int128 value, Type type) {
  return t.Resize(t.Int(static_cast<int64_t>(value)), type, value < 0);
}

}  // namespace

std::vector<KindList> Combinations(const Refs& operands) {
  std::vector<KindList> lists = {{}};
  for (const Ref& operand : operands) {
    std::vector<KindList> longer;
    for (const KindList& list : lists) {
      for (const Kind kind : Members(operand->kinds)) {
        longer.push_back(list);
        longer.back().push_back(kind);
      }
    }
    lists = std::move(longer);
  }
  return lists;
}

std::optional<int64_t> FixInteger(Tracer& t, const Value& integer) {
  if (!integer.IsScalar(Only(kBool) | Only(kInt))) return std::nullopt;
  if (const auto known = t.KnownInt(integer.parts[kInteger])) return known;
  if (integer.sample == nullptr) return std::nullopt;
  const int64_t seen = PyLong_AsLongLong(integer.sample);
  t.Guard(t.Eq(integer.parts[kInteger], t.Int(seen)), Reason::kDomain);
  return seen;
}

Id HasKind(Tracer& t, const Value& scalar, Kinds kinds) {
  if (Within(scalar.kinds, kinds)) return t.Bool(true);
  const Kinds others = scalar.kinds & ~kinds;
  if (IsSingle(others) && others != scalar.kinds) {
    return t.Ne(scalar.parts[kTag], t.Int(FirstOf(others)));
  }
  Id found = t.Bool(false);
  for (const Kind kind : Members(scalar.kinds & kinds)) {
    found = t.Or(found, t.Eq(scalar.parts[kTag], t.Int(kind)));
  }
  return found;
}

Id WideInteger(Tracer& t, const Value& integer) {
  const Id value = integer.parts[kInteger];
  if (!In(kUint64, integer.kinds)) return t.Resize(value, Type::kI128);
  return t.Select(HasKind(t, integer, Only(kUint64)), t.Resize(value, Type::kI128, false),
                  t.Resize(value, Type::kI128));
}

Ref WidenScalar(Tracer& t, const Value& scalar, Kinds kinds) {
  t.NeedExact(scalar);
  Value wide{ScalarType(kinds), Ids(4, kNone)};
  const std::vector<Type> types = PartTypes(wide);
  for (size_t part = 0; part < types.size(); ++part) {
    if (types[part] != Type::kVoid) wide.parts[part] = t.Zero(types[part]);
  }
  if (types[kTag] != Type::kVoid) {
    Id tag = IsSingle(scalar.kinds) ? t.Int(FirstOf(scalar.kinds)) : scalar.parts[kTag];
    if (In(kWideInt, kinds)) tag = t.Select(HasKind(t, scalar, Only(kInt)), t.Int(kWideInt), tag);
    wide.parts[kTag] = tag;
  }
  if (scalar.parts[kInteger] != kNone) {
    wide.parts[kInteger] =
        types[kInteger] == Type::kI128 ? WideInteger(t, scalar) : scalar.parts[kInteger];
  }
  if (types[kReal] != Type::kVoid && (scalar.kinds & kNumbers) != 0) {
    wide.parts[kReal] = ToReal(t, scalar, types[kReal]);
  }
  if (scalar.parts[kImaginary] != kNone)
    wide.parts[kImaginary] = ToImaginary(t, scalar, types[kReal]);
  return Make(std::move(wide));
}

Ref NarrowScalar(Tracer& t, const Value& scalar, Kinds kinds) {
  Value narrow{ScalarType(scalar.kinds & kinds), Ids(4, kNone)};
  const std::vector<Type> types = PartTypes(narrow);
  for (size_t part = 0; part < types.size(); ++part) {
    if (types[part] == Type::kVoid) continue;
    narrow.parts[part] = part >= kReal ? t.ResizeFloat(scalar.parts[part], types[part])
                                       : t.Resize(scalar.parts[part], types[part]);
  }
  return Make(std::move(narrow));
}

Ref RequireKinds(Tracer& t, const Ref& value, Kinds kinds, Reason reason) {
  if (!value->Is(Form::kScalar) || (value->kinds & kinds) == 0) return nullptr;
  if (Within(value->kinds, kinds)) return value;
  if ((value->kinds & kNamedNans & ~kinds) != 0)
    return RequireKinds(t, WithoutNanNames(t, value), kinds, reason);
  t.Guard(HasKind(t, *value, kinds), reason);
  return NarrowScalar(t, *value, kinds);
}

Ref SelectScalar(Tracer& t, Id condition, const Value& a, const Value& b) {
  const Kinds kinds = Unite(a.kinds, b.kinds);
  Value chosen = *WidenScalar(t, a, kinds);
  const Ref other = WidenScalar(t, b, kinds);
  for (size_t part = 0; part < chosen.parts.size(); ++part) {
    chosen.parts[part] = t.Select(condition, chosen.parts[part], other->parts[part]);
  }
  chosen.bits = std::max(a.bits, b.bits);
  return Make(std::move(chosen));
}

Ref ByKinds(Tracer& t, Refs operands, const std::function<int(const KindList&)>& group,
            const std::function<Ref(const Refs&)>& body) {
  const auto is_number = [](const Ref& operand) {
    return operand->Is(Form::kScalar) && (operand->kinds & kNumbers) != 0;
  };
  if (!std::ranges::all_of(operands, is_number)) return nullptr;
  for (Ref& operand : operands) operand = RequireKinds(t, operand, kNumbers, Reason::kDomain);
  const std::vector<KindList> combinations = Combinations(operands);
  std::set<int> groups;
  for (const KindList& kinds : combinations) groups.insert(group(kinds));
  if (groups.contains(kNone) || combinations.size() > kMaxCombinations) return nullptr;
  t.spec.has_numeric_work = true;
  if (groups.size() == 1) return body(operands);

  const auto mixed =
      std::ranges::find_if(operands, [](const Ref& v) { return !IsSingle(v->kinds); });
  const Ref whole = *mixed;
  const Kinds first = Only(FirstOf(whole->kinds));
  const auto with = [&](Kinds kinds) {
    *mixed = NarrowScalar(t, *whole, kinds);
    Ref result = ByKinds(t, operands, group, body);
    if (!result) throw NoNativeForm();
    return result;
  };
  return Choose(
      t, HasKind(t, *whole, first), [&] { return with(first); }, [&] { return with(~first); });
}

Ref WithKindFrom(Tracer& t, const Ref& payload, const Refs& operands,
                 const std::function<Kind(const KindList&)>& kind_of) {
  Value result = *payload;
  result.kinds = 0;
  KindList chosen;
  const std::function<Id(size_t)> tag_from = [&](size_t i) {
    if (i == operands.size()) {
      result.kinds |= Only(kind_of(chosen));
      return t.Int(kind_of(chosen));
    }
    Id tag = kNone;
    for (const Kind kind : Members(operands[i]->kinds)) {
      chosen.push_back(kind);
      const Id inner = tag_from(i + 1);
      chosen.pop_back();
      tag = tag == kNone || tag == inner
                ? inner
                : t.Select(HasKind(t, *operands[i], Only(kind)), inner, tag);
    }
    return tag;
  };
  const Id tag = tag_from(0);
  result.parts[kTag] = IsSingle(result.kinds) ? kNone : tag;
  return Make(std::move(result));
}

// None and the unbound value have zeros for parts.
Id ScalarTruth(Tracer& t, const Value& scalar) {
  if (scalar.parts[kReal] == kNone) {
    return scalar.parts[kInteger] == kNone ? t.Bool(false) : t.IsNonZero(scalar.parts[kInteger]);
  }
  const auto non_zero = [&](Id real) {
    return real == kNone ? t.Bool(false) : t.Emit(Opcode::kFloatNe, {real, t.Zero(t.TypeOf(real))});
  };
  return t.Or(non_zero(scalar.parts[kReal]), non_zero(scalar.parts[kImaginary]));
}

Id ToInteger(Tracer& t, const Value& integer, Kind kind, Reason reason) {
  t.NeedExact(integer);
  const Id low = t.Resize(integer.parts[kInteger], Type::kI64);
  const bool fits = std::ranges::all_of(Members(integer.kinds), [&](Kind member) {
    return MinOf(member) >= MinOf(kind) && MaxOf(member) <= MaxOf(kind);
  });
  if (fits || (integer.bits <= 64 && (Int128{1} << integer.bits) - 1 <= MaxOf(kind))) return low;
  const bool is_wide = kind == kUint64 || (integer.kinds & (Only(kUint64) | Only(kWideInt))) != 0;
  const Id value = is_wide ? WideInteger(t, integer) : low;
  t.Guard(t.And(t.Le(Bound(t, MinOf(kind), t.TypeOf(value)), value),
                t.Le(value, Bound(t, MaxOf(kind), t.TypeOf(value)))),
          reason);
  return low;
}

Id ToIndex(Tracer& t, const Ref& value, bool allow_bool) {
  const Kinds allowed = (kIntegers & ~kBools) | (allow_bool ? Only(kBool) : 0);
  const Ref integer = RequireKinds(t, value, allowed, Reason::kDomain);
  return integer ? ToInteger(t, *integer, kInt64) : kNone;
}

Id WrapInteger(Tracer& t, Id value, Kind kind) {
  if (InfoOf(kind).size == 8) return value;
  if (MinOf(kind) == 0) return t.And(value, t.Int(static_cast<int64_t>(MaxOf(kind))));
  const Id spare = t.Int(64 - (8 * InfoOf(kind).size));
  return t.Emit(Opcode::kIntShr, {t.Emit(Opcode::kIntShl, {value, spare}), spare});
}

Id ToReal(Tracer& t, const Value& number, Type type) {
  t.NeedExact(number);
  const Id real = number.parts[kReal] != kNone ? number.parts[kReal] : IntegerToDouble(t, number);
  return ToFloatType(t, real, type, !Within(number.kinds, kIntegers | kSingles));
}

Id ToImaginary(Tracer& t, const Value& number, Type type) {
  if (number.parts[kImaginary] == kNone) return t.Zero(type);
  return ToFloatType(t, number.parts[kImaginary], type, true);
}

Ref TruncateToInt(Tracer& t, Id real, bool is_whole) {
  real = t.ResizeFloat(real, Type::kF64);
  t.Guard(t.Emit(Opcode::kFloatLt, {t.Intrinsic("fabs", {real}), t.Float(0x1p63)}),
          Reason::kDomain);
  if (t.slow_path == nullptr) {
    // That was a test of finiteness too, and rounding leaves infinities and NaNs as they are.
    const bool is_rounded = is_whole && t.OpOf(real).code == Opcode::kFloatIntrinsic;
    std::erase(t.state.unchecked, is_rounded ? t.OpOf(real).operands[0] : real);
  }
  Value integer = *MakeScalar(t, kInt, t.Emit(Opcode::kFloatToInt, {real}));
  if (is_whole) integer.rounded = real;
  return Make(std::move(integer));
}

Ref CastScalar(Tracer& t, const Ref& value, Kind dtype) {
  if (value->IsScalar(Only(dtype))) return value;
  const Type type = MachineType(dtype);
  const auto group = [&](const KindList& kinds) {
    if (In(kinds[0], kComplexes) && !In(dtype, kComplexes)) return kNone;
    const bool integers_differ = (In(dtype, kIntegers) && dtype != kNpBool) || type == Type::kF32;
    return integers_differ && In(kinds[0], kIntegers) ? 1 : 0;
  };
  return ByKinds(t, {value}, group, [&](const Refs& narrowed) {
    const Value& number = *narrowed[0];
    t.NeedExact(number);
    if (dtype == kNpBool) return MakeScalar(t, dtype, ScalarTruth(t, number));
    if (In(dtype, kIntegers)) {
      const Ref integer =
          number.IsScalar(kIntegers) ? narrowed[0] : TruncateToInt(t, number.parts[kReal], false);
      return MakeScalar(t, dtype, ToInteger(t, *integer, dtype));
    }
    if (type == Type::kF32 && (number.kinds & (Only(kInt64) | Only(kUint64))) != 0) {
      // NumPy may round these once or twice, which is the same while a double holds them.
      const Id size = t.Intrinsic("fabs", {ToReal(t, number, Type::kF64)});
      t.Guard(t.Emit(Opcode::kFloatLt, {size, t.Float(0x1p53)}), Reason::kDomain);
    }
    const Id real = ToReal(t, number, type);
    return MakeScalar(t, dtype, real, In(dtype, kComplexes) ? ToImaginary(t, number, type) : kNone);
  });
}

Ref ScalarAttribute(Tracer& t, const Ref& number, const std::string& name) {
  const bool counts_bits = name == "bit_length" || name == "bit_count";
  if ((name == "conjugate" && number->IsScalar(kComplexes)) ||
      (counts_bits && number->IsScalar(kPythonInts))) {
    return MakeGroup(Form::kMethod, {number}, Intern(t, name));
  }
  if (name != "real" && name != "imag") return nullptr;
  const auto group = [](const KindList& kinds) { return In(kinds[0], kBools) ? kNone : kinds[0]; };
  return ByKinds(t, {number}, group, [&](const Refs& narrowed) {
    const Value& value = *narrowed[0];
    const Kind kind = FirstOf(value.kinds);
    if (!In(kind, kComplexes)) {
      return name == "real" ? narrowed[0] : MakeScalar(t, kind, t.Zero(MachineType(kind)));
    }
    return MakeScalar(t, RealKindOf(kind), value.parts[name == "real" ? kReal : kImaginary]);
  });
}

}  // namespace seamjit::exec::specialize
