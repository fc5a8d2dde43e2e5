#include "exec/specialize/calls/builtins.h"

#include "exec/known_callables.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/arrays/reductions.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/integer_functions.h"
#include "exec/specialize/numbers/math_functions.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/numbers/times.h"
#include "exec/specialize/objects/iterators.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"

namespace seamjit::exec::specialize {
namespace {

// The first of equals wins, and a NaN neither beats nor is beaten.
Lowering Extreme(const char* beats) {
  return Positional(1, kMaxTupleItems, [beats](Tracer& t, const Refs& arguments) -> Ref {
    const bool is_tuple = arguments.size() == 1 && arguments[0]->Is(Form::kTuple);
    const Refs& values = is_tuple ? arguments[0]->items : arguments;
    if (values.size() < 2) return nullptr;
    Ref best = values[0];
    for (size_t i = 1; i < values.size(); ++i) {
      if (Ref time = TimeExtreme(t, beats, best, values[i])) {
        best = std::move(time);
        continue;
      }
      const Ref wins = Compare(t, beats, values[i], best);
      if (!wins) return nullptr;
      best = SelectScalar(t, ScalarTruth(t, *wins), *values[i], *best);
    }
    return best;
  });
}

Ref Len(Tracer& t, const Refs& values) {
  const Id length = Length(t, *values[0]);
  if (length == kNone) return nullptr;
  Value result = *MakeScalar(t, kInt, length);
  result.bits = 62;
  return Make(std::move(result));
}

Ref Round(Tracer& t, const Arguments& arguments) {
  if (arguments.ArePositional(1, 1)) {
    // NumPy follows the processor's rounding mode, and Python does not.
    const char* rounding = arguments.values[0]->IsScalar(~kNumPyKinds) ? "roundeven" : "rint";
    return ToPythonInt(t, arguments.values[0], rounding, kIntegers & ~Only(kNpBool));
  }
  const bool is_python = std::ranges::all_of(
      arguments.values, [](const Ref& value) { return value->IsScalar(~kNumPyKinds); });
  return is_python ? CallPure(t, arguments) : nullptr;
}

Ref Float(Tracer& t, const Refs& values) {
  if (values[0]->IsScalar(Only(kFloat) | kNamedNans)) {
    t.spec.has_numeric_work = true;
    return values[0];
  }
  const auto group = [](const KindList& kinds) { return In(kinds[0], kComplexes) ? kNone : 0; };
  Ref result = ByKinds(t, values, group, [&](const Refs& real) {
    return MakeScalar(t, kFloat, ToReal(t, *real[0], Type::kF64));
  });
  if (!result || (values[0]->kinds & kNamedNans) == 0) return result;
  return SelectScalar(t, HasKind(t, *values[0], kNamedNans),
                      *NarrowScalar(t, *values[0], Only(kFloat) | kNamedNans), *result);
}

Ref ToComplex(Tracer& t, const Refs& values) {
  const auto group = [&](const KindList& kinds) {
    return values.size() == 2 && (In(kinds[0], kComplexes) || In(kinds[1], kComplexes)) ? kNone : 0;
  };
  return ByKinds(t, values, group, [&](const Refs& halves) {
    const Id real = ToReal(t, *halves[0], Type::kF64);
    return MakeScalar(t, kComplex, real,
                      halves.size() == 2 ? ToReal(t, *halves[1], Type::kF64)
                                         : ToImaginary(t, *halves[0], Type::kF64));
  });
}

Ref DivMod(Tracer& t, const Refs& values) {
  const Ref quotient = ScalarBinary(t, "//", values[0], values[1]);
  const Ref remainder = quotient ? ScalarBinary(t, "%", values[0], values[1]) : nullptr;
  return remainder ? MakeGroup(Form::kTuple, {quotient, remainder}) : nullptr;
}

Ref Pow(Tracer& t, const Arguments& arguments) {
  if (arguments.ArePositional(2, 2))
    return ScalarBinary(t, "**", arguments.values[0], arguments.values[1]);
  const bool are_ints = std::ranges::all_of(
      arguments.values, [](const Ref& value) { return value->IsScalar(kPythonInts); });
  return are_ints && arguments.ArePositional(3, 3) ? ModularPower(t, arguments.values) : nullptr;
}

Ref Enumerate(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "start"}, 1);
  return bound ? MakeEnumerate(t, 1, (*bound)[1]) : nullptr;
}

Ref Conjugate(Tracer& t, const Refs& values) {
  if (!values[0]->IsScalar(kComplexes)) return nullptr;
  Value conjugate{*values[0], values[0]->parts};
  conjugate.parts[kImaginary] = t.Emit(Opcode::kFloatNeg, {conjugate.parts[kImaginary]});
  return Make(std::move(conjugate));
}

bool IsTupleOfArrays(const Value& value) {
  return value.Is(Form::kTuple) && !value.items.empty() &&
         std::ranges::all_of(value.items, &Value::IsArray);
}

// In `a, b = map(ufunc, (a, b))` nothing sees the iterator, so a tuple can stand for it.
Ref MapThenUnpack(Tracer& t, const Refs& values) {
  const std::string_view name =
      values[0]->Is(Form::kConstant) ? NameOfCallable(values[0]->constant) : "";
  if (!name.starts_with("numpy.") || PyObject_TypeCheck(values[0]->constant, &PyUFunc_Type) == 0 ||
      !IsTupleOfArrays(*values[1])) {
    return nullptr;
  }
  const Unit& unit = *t.frame().unit;
  const Position at = t.frame().at;
  const Step& next = unit.plan.StepAt({at.block, at.index + 1});
  if (next.code != Opcode::kPyUnpack || SoleUser(unit, unit.plan.StepAt(at).op) != next.op ||
      unit.graph().ops[next.op].number != std::ssize(values[1]->items)) {
    return nullptr;
  }
  const std::string ufunc = reinterpret_cast<PyUFuncObject*>(values[0]->constant)->name;
  Refs results;
  for (const Ref& array : values[1]->items) results.push_back(MustApply(t, ufunc, {array}));
  return MakeGroup(Form::kTuple, results);
}

Ref SumOfArrays(Tracer& t, const Refs& values) {
  if (!IsTupleOfArrays(*values[0])) return nullptr;
  Ref total = FromLiteral(t, py::int_(0).ptr());
  for (const Ref& array : values[0]->items) total = MustApply(t, "add", {total, array});
  return total;
}

// np.int32(x) and its like. A NumPy integer wraps, where a Python one must fit.
Lowering Cast(Kind dtype) {
  return Positional(1, 1, [dtype](Tracer& t, const Refs& values) {
    t.spec.has_numeric_work = true;
    if (In(dtype, kIntegers & ~kBools) && values[0]->IsScalar(kIntegers & kNumPyKinds)) {
      return MakeScalar(t, dtype, WrapInteger(t, values[0]->parts[kInteger], dtype));
    }
    return CastScalar(t, values[0], dtype);
  });
}

}  // namespace

void AddBuiltins(LoweringTable& table) {
  table.insert({
      {"len", Positional(1, 1, Len)},
      {"min", Extreme("<")},
      {"max", Extreme(">")},
      {"abs", Positional(1, 1,
                         [](Tracer& t, const Refs& values) {
                           if (IsTime(values[0])) return TimeUnary(t, "abs", values[0]);
                           return values[0]->IsArray() ? Apply(t, "absolute", values)
                                                       : ScalarUnary(t, "abs", values[0]);
                         })},
      {"round", Round},
      {"divmod", Positional(2, 2, DivMod)},
      {"pow", Pow},
      {"int", Positional(1, 1,
                         [](Tracer& t, const Refs& values) {
                           return ToPythonInt(t, values[0], nullptr, kIntegers);
                         })},
      {"float", Positional(1, 1, Float)},
      {"complex", Positional(1, 2, ToComplex)},
      {"bool", Positional(1, 1,
                          [](Tracer& t, const Refs& values) {
                            t.spec.has_numeric_work = true;
                            return Truth(t, *values[0]);
                          })},
      {"range", Positional(1, 3, MakeRange)},
      {"numba.prange", Positional(1, 3, MakeRange)},
      {"map", Positional(2, 2, MapThenUnpack)},
      {"sum", Positional(1, 1, SumOfArrays)},
      {"enumerate", Enumerate},
      {"zip", Positional(1, kMaxTupleItems, [](Tracer& t, const Refs&) { return MakeZip(t, 1); })},
      {"reversed", Positional(1, 1, [](Tracer& t, const Refs&) { return MakeReversed(t, 1); })},
      {".conjugate", Positional(1, 1, Conjugate)},
  });
  for (const Kind dtype : Members(kNumPyKinds)) {
    table[std::string("numpy.") + (dtype == kNpBool ? "bool" : InfoOf(dtype).name)] = Cast(dtype);
  }
  // Reading a clock again after an exit does no harm.
  for (const std::string clock : {"time", "perf_counter", "monotonic", "process_time"}) {
    table["time." + clock] =
        table["time." + clock + "_ns"] = [](Tracer& t, const Arguments& arguments) {
          return arguments.ArePositional(0, 0) ? CallPure(t, arguments) : nullptr;
        };
  }
}

}  // namespace seamjit::exec::specialize
