#include "exec/specialize/numbers/times.h"

#include "exec/known_callables.h"
#include "exec/runtime/long_long.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/numbers/integer_ops.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/object_layout.h"
#include "interp/times.h"

namespace seamjit::exec::specialize {
namespace {

constexpr Kinds kTimeFactors = Only(kInt) | Between(kInt8, kInt64);

TimeType TimeTypeOf(const Value& time) {
  return *(time.Is(Form::kConstant) ? TimeTypeOfScalar(time.constant)
                                    : TimeTypeOfDtype(time.constant));
}

Id RawTicks(Tracer& t, const Value& time) {
  return time.Is(Form::kConstant) ? t.Int(TicksOf(time.constant)) : time.parts[0];
}

Ref MakeTime(Tracer& t, TimeType type, Id ticks) {
  t.spec.has_numeric_work = true;
  return Make({{.form = Form::kTime, .constant = TimeDtype(type)}, {ticks}});
}

Id UnlessNaT(Tracer& t, Id ticks) {
  t.Guard(t.Ne(ticks, t.Int(NPY_DATETIME_NAT)), Reason::kDomain);
  return ticks;
}

Id TickArithmetic(Tracer& t, const std::string& op, Id a, Id b) {
  return UnlessNaT(t, CheckedArithmetic(t, op, a, b));
}

// `unit` divides the time's own.
Id TicksIn(Tracer& t, const Value& time, NPY_DATETIMEUNIT unit) {
  const Id ticks = UnlessNaT(t, RawTicks(t, time));
  const int64_t factor = *TicksPer(TimeTypeOf(time).unit, unit);
  return factor == 1 ? ticks : TickArithmetic(t, "*", ticks, t.Int(factor));
}

Ref ScaledSpan(Tracer& t, const std::string& op, const Value& span, const Value& factor) {
  const TimeType type = TimeTypeOf(span);
  if (!type.is_span || !factor.IsScalar(kTimeFactors)) return nullptr;
  const Id ticks = TicksIn(t, span, type.unit);
  const Id count = ToInteger(t, factor, kInt64);
  if (op == "*") return MakeTime(t, type, TickArithmetic(t, op, ticks, count));
  // NumPy rounds a negative quotient in its own way.
  t.Guard(t.Le(t.Int(0), ticks), Reason::kDomain);
  t.Guard(t.Lt(t.Int(0), count), Reason::kDivisor);
  return MakeTime(t, type, t.Emit(Opcode::kUintDiv, {ticks, count}));
}

Ref SpanQuotient(Tracer& t, const std::string& op, TimeType type, Id a, Id b) {
  t.Guard(t.IsNonZero(b), Reason::kDivisor);
  if (op == "/") {
    const auto real = [&](Id ticks) { return t.Emit(Opcode::kIntToFloat, {ticks}, Type::kF64); };
    return MakeScalar(t, kFloat64, t.Emit(Opcode::kFloatDiv, {real(a), real(b)}));
  }
  t.Guard(t.Lt(t.Int(0), b), Reason::kDivisor);
  const Id result = FloorDivision(t, op, a, b, true);
  if (op == "%") return MakeTime(t, type, result);
  const Id quotient = CallMaker(t, SEAMJIT_NATIVE(NewLongLong), {result});
  t.Guard(t.IsNonZero(t.AddressOf(quotient)), Reason::kResources);
  return MakeObject(quotient, reinterpret_cast<PyObject*>(&PyLongLongArrType_Type));
}

Value AsInt64Memory(const Value& memory) {
  Value integers = memory;
  integers.kinds = Only(kInt64);
  return integers;
}

Lowering TimeConstructor(bool is_span) {
  return [is_span](Tracer& t, const Arguments& arguments) -> Ref {
    if (!arguments.ArePositional(2, 2)) return nullptr;
    const Value& ticks = *arguments.values[0];
    const Value& name = *arguments.values[1];
    if (!ticks.IsScalar(Only(kInt) | (is_span ? Only(kInt64) : 0)) || !name.Is(Form::kConstant) ||
        !PyUnicode_CheckExact(name.constant) || !PyUnicode_IS_ASCII(name.constant)) {
      return nullptr;
    }
    const auto unit = TimeUnitNamed(py::handle(name.constant).cast<std::string_view>());
    return unit ? MakeTime(t, {is_span, *unit}, UnlessNaT(t, ticks.parts[kInteger])) : nullptr;
  };
}

}  // namespace

bool IsTime(const Ref& value) {
  return value->Is(Form::kTime) ||
         (value->Is(Form::kConstant) && TimeTypeOfScalar(value->constant));
}

Ref TimeUnary(Tracer& t, const std::string& op, const Ref& operand) {
  const TimeType type = TimeTypeOf(*operand);
  if (!type.is_span || op == "~") return nullptr;
  // NaT is its own negation.
  const Id ticks = RawTicks(t, *operand);
  const Id negated = t.Emit(Opcode::kIntSub, {t.Int(0), ticks});
  if (op == "abs") return MakeTime(t, type, t.Max(ticks, negated));
  return MakeTime(t, type, op == "-" ? negated : ticks);
}

Ref TimeBinary(Tracer& t, const std::string& op, const Ref& left, const Ref& right) {
  t.NeedExact(*left);
  t.NeedExact(*right);
  const bool divides = op == "/" || op == "//";
  if (!IsTime(left)) return op == "*" ? ScaledSpan(t, op, *right, *left) : nullptr;
  if (!IsTime(right)) return op == "*" || divides ? ScaledSpan(t, op, *left, *right) : nullptr;
  const TimeType a = TimeTypeOf(*left);
  const TimeType b = TimeTypeOf(*right);
  const NPY_DATETIMEUNIT unit = std::max(a.unit, b.unit);
  const bool compares = std::set<std::string>{"<", "<=", "==", "!=", ">", ">="}.contains(op);
  const bool is_defined = (compares && a.is_span == b.is_span) ||
                          (op == "+" && (a.is_span || b.is_span)) ||
                          (op == "-" && (b.is_span || !a.is_span)) ||
                          ((divides || op == "%") && a.is_span && b.is_span);
  if (!is_defined || !TicksPer(std::min(a.unit, b.unit), unit)) return nullptr;
  t.spec.has_numeric_work = true;
  const Id x = TicksIn(t, *left, unit);
  const Id y = TicksIn(t, *right, unit);
  if (compares) {
    return MakeScalar(t, kNpBool,
                      CompareIntegers(t, op, *MakeScalar(t, kInt, x), *MakeScalar(t, kInt, y)));
  }
  if (op != "+" && op != "-") return SpanQuotient(t, op, {true, unit}, x, y);
  return MakeTime(t, {a.is_span == b.is_span, unit}, TickArithmetic(t, op, x, y));
}

Ref TimeExtreme(Tracer& t, const std::string& beats, const Ref& a, const Ref& b) {
  if (!IsTime(a) || !IsTime(b) || TimeTypeOf(*a) != TimeTypeOf(*b)) return nullptr;
  const Id wins = ScalarTruth(t, *TimeBinary(t, beats, b, a));
  return MakeTime(t, TimeTypeOf(*a), t.Select(wins, RawTicks(t, *b), RawTicks(t, *a)));
}

Ref LoadTime(Tracer& t, const Value& memory, Id address) {
  return MakeTime(t, TimeTypeOf(memory),
                  LoadElement(t, AsInt64Memory(memory), address)->parts[kInteger]);
}

Ref StoreTime(Tracer& t, const Value& memory, Id address, const Ref& value) {
  if (!IsTime(value) || !memory.writable) return nullptr;
  const TimeType from = TimeTypeOf(*value);
  const TimeType to = TimeTypeOf(memory);
  if (from.is_span != to.is_span || !TicksPer(from.unit, to.unit)) return nullptr;
  const Id ticks = from == to ? RawTicks(t, *value) : TicksIn(t, *value, to.unit);
  AssignElement(t, AsInt64Memory(memory), address, MakeScalar(t, kInt64, ticks));
  return Dead();
}

void UnboxLongLong(Tracer& t, Opcode code) {
  Refs& operands = t.state.operands;
  if (operands.size() < 2) return;
  const bool compares = code == Opcode::kPyCompare;
  const size_t side = compares && operands[1]->IsScalar(kNumbers) ? 0 : 1;
  if (!operands[side]->IsExactly(PyLongLongArrType_Type)) return;
  const Value& other = *operands[1 - side];
  const bool indexes = (code == Opcode::kPyGetItem || code == Opcode::kPySetItem) &&
                       (other.IsArray() || other.IsExactly(PyList_Type));
  const bool converts = code == Opcode::kPyCall && other.Is(Form::kConstant) &&
                        NameOfCallable(other.constant) == "int";
  if (!indexes && !converts && !(compares && other.IsScalar(kNumbers))) return;
  const Id object = operands[side]->object();
  operands[side] =
      MakeScalar(t, kInt64, LoadFixed(t, object, object, offsets::kNumber, Type::kI64, "i64"));
}

void AddTimes(LoweringTable& table) {
  table["numpy.datetime64"] = TimeConstructor(false);
  table["numpy.timedelta64"] = TimeConstructor(true);
  table["numpy.isnat"] = [](Tracer& t, const Arguments& arguments) -> Ref {
    if (!arguments.ArePositional(1, 1) || !IsTime(arguments.values[0])) return nullptr;
    return MakeScalar(t, kNpBool, t.Eq(RawTicks(t, *arguments.values[0]), t.Int(NPY_DATETIME_NAT)));
  };
}

}  // namespace seamjit::exec::specialize
