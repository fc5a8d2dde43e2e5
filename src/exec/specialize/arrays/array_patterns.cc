#include "exec/specialize/arrays/array_patterns.h"

#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/array_reshaping.h"
#include "exec/specialize/arrays/array_views.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/reductions.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

constexpr Kinds kWholeBounds = Only(kInt) | Only(kInt64);
constexpr Kinds kRealBounds = Only(kFloat) | Only(kFloat64);
// Below these, sums of two whole numbers are exact in a float64 and in a float32.
constexpr double kExactInDouble = 0x1p51;
constexpr double kExactInSingle = 0x1p22;
// Nothing that is computed from a step this large can underflow.
constexpr double kLeastStep = 0x1p-900;

Id IsSmaller(Tracer& t, Id real, double limit) {
  return t.Emit(Opcode::kFloatLt, {t.Intrinsic("fabs", {real}), t.Float(limit)});
}

Id BoundAsDouble(Tracer& t, const Value& bound, double limit) {
  const Id real = ToReal(t, bound, Type::kF64);
  t.Guard(IsSmaller(t, real, limit), Reason::kDomain);
  return real;
}

Ref Tabulate(Tracer& t, Kind dtype, Id length, const std::function<Id(Id)>& element_at) {
  Ref vector = NewArray(t, dtype, {length}, Layout::kC, false);
  t.Repeat(length, [&](Id index) {
    StoreElement(t, *vector, ElementAddress(t, *vector, {index}),
                 *MakeScalar(t, dtype, element_at(index)));
  });
  return vector;
}

Ref WholeRange(Tracer& t, Kind dtype, Id length, Id start, Id step) {
  return Tabulate(t, dtype, length, [&](Id index) {
    const Id whole = t.Add(start, t.Mul(index, step));
    return In(dtype, kFloats) ? t.Emit(Opcode::kIntToFloat, {whole}, MachineType(dtype)) : whole;
  });
}

Id StepsFrom(Tracer& t, Id start, Id step, Id index) {
  const Id count = t.Emit(Opcode::kIntToFloat, {index}, Type::kF64);
  return t.Emit(Opcode::kFloatAdd, {t.Emit(Opcode::kFloatMul, {count, step}), start});
}

// NumPy counts in floats, even between integers.
Id CountSteps(Tracer& t, Id start, Id stop, Id step) {
  const Id distance = t.Emit(Opcode::kFloatSub, {stop, start});
  const Id count = t.Emit(Opcode::kFloatDiv, {distance, step});
  const Id is_vanishing =
      t.And(IsSmaller(t, count, kLeastStep), t.Emit(Opcode::kFloatNe, {distance, t.Float(0)}));
  t.Guard(t.And(IsSmaller(t, count, kExactInDouble), t.Not(is_vanishing)), Reason::kDomain);
  return t.Max(t.Emit(Opcode::kFloatToInt, {t.Intrinsic("ceil", {count})}), t.Int(0));
}

Ref Arange(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "", "step", "dtype"}, 1);
  if (!bound) return nullptr;
  Refs given(bound->begin(), bound->end() - 1);  // The start, stop and step.
  if (!given[1]) given[1] = std::exchange(given[0], MakeScalar(t, kInt, t.Int(0)));
  if (!given[2]) given[2] = MakeScalar(t, kInt, t.Int(1));
  const auto count = [&](Kinds kinds) {
    return std::ranges::count_if(given, [&](const Ref& value) { return value->IsScalar(kinds); });
  };
  const bool is_whole = count(kWholeBounds) == 3;
  const Kind dtype = DtypeArgument(bound->back(), is_whole ? kInt64 : kFloat64);
  if (count(kWholeBounds) + count(kRealBounds) != 3 ||
      !In(dtype, is_whole ? (kIntegers & ~kBools) | kFloats : Only(kFloat64))) {
    return nullptr;
  }
  Ids reals;
  for (const Ref& value : given)
    reals.push_back(BoundAsDouble(t, *value, dtype == kFloat32 ? kExactInSingle : kExactInDouble));
  if (!is_whole) {
    const Id length = CountSteps(t, reals[0], reals[1], reals[2]);
    // The step is the difference between the first two elements, as they were rounded.
    const Id second = t.Emit(Opcode::kFloatAdd, {reals[0], reals[2]});
    const Id step = t.Emit(Opcode::kFloatSub, {second, reals[0]});
    return Tabulate(t, dtype, length, [&](Id index) {
      return t.Select(t.Lt(index, t.Int(2)), t.Select(t.Eq(index, t.Int(0)), reals[0], second),
                      StepsFrom(t, reals[0], step, index));
    });
  }
  const Id start = given[0]->parts[kInteger];
  const Id step = given[2]->parts[kInteger];
  const Id length = t.KnownInt(step) == 1 ? t.Max(t.Sub(given[1]->parts[kInteger], start), t.Int(0))
                                          : CountSteps(t, reals[0], reals[1], reals[2]);
  if (In(dtype, kIntegers)) {
    const Id last = t.Add(start, t.Mul(t.Max(t.Sub(length, t.Int(1)), t.Int(0)), step));
    for (const Id end : {start, last}) ToInteger(t, *MakeScalar(t, kInt, end), dtype);
  }
  return WholeRange(t, dtype, length, start, step);
}

Ref Linspace(Tracer& t, const Arguments& arguments) {
  constexpr int64_t kDefaultLength = 50;
  constexpr double kFarFromOverflow = 0x1p1000;
  const auto bound = arguments.Bind({"start", "stop", "num", "endpoint", "retstep", "dtype"}, 2);
  if (!bound) return nullptr;
  const Refs& given = *bound;
  const std::optional<bool> has_end = given[3] ? FlagArgument(t, given[3]) : true;
  if (!given[0]->IsScalar(kWholeBounds | kRealBounds) ||
      !given[1]->IsScalar(kWholeBounds | kRealBounds) || !has_end || given[4] ||
      DtypeArgument(given[5], kFloat64) != kFloat64) {
    return nullptr;
  }
  const Id length = given[2] ? CountArgument(t, given[2]) : t.Int(kDefaultLength);
  if (length == kNone) return nullptr;
  const Id start = BoundAsDouble(t, *given[0], kFarFromOverflow);
  const Id stop = BoundAsDouble(t, *given[1], kFarFromOverflow);
  const Id gaps = t.Sub(length, t.Int(*has_end ? 1 : 0));
  const Id step = t.Emit(Opcode::kFloatDiv, {t.Emit(Opcode::kFloatSub, {stop, start}),
                                             t.Emit(Opcode::kIntToFloat, {gaps}, Type::kF64)});
  t.Guard(t.And(t.Lt(t.Int(0), gaps), t.Not(IsSmaller(t, step, kLeastStep))), Reason::kDomain);
  return Tabulate(t, kFloat64, length, [&](Id index) {
    return t.Select(t.Eq(index, gaps), stop, StepsFrom(t, start, step, index));
  });
}

Ref Eye(Tracer& t, const Ref& rows, const Ref& columns, const Ref& diagonal, const Ref& type) {
  const Kind dtype = DtypeArgument(type, kFloat64);
  const Id height = CountArgument(t, rows);
  const Id width = IsAbsentOrNone(columns) ? height : CountArgument(t, columns);
  const Id offset = OffsetArgument(t, diagonal);
  if (dtype == kOtherKind || height == kNone || width == kNone || offset == kNone) return nullptr;
  Ref matrix = NewArray(t, dtype, {height, width}, Layout::kC, true);
  Initialise(t, Diagonal(t, *matrix, offset), FromLiteral(t, Py_True));
  return matrix;
}

// Keeps the elements for which `comparison` holds between their row, plus k, and their column.
Lowering Triangle(const char* comparison) {
  return OnArray({"m", "k"}, 1, [comparison](Tracer& t, const Refs& bound) -> Ref {
    const Ref& array = bound[0];
    const Id offset = OffsetArgument(t, bound[1]);
    if (array->rank() < 2 || In(array->dtype(), kComplexes) || offset == kNone) return nullptr;
    const Id height = array->extent(array->rank() - 2);
    const Id width = array->extent(array->rank() - 1);
    const Ref rows = WholeRange(t, kInt64, height, offset, t.Int(1));
    const Ref columns = WholeRange(t, kInt64, width, t.Int(0), t.Int(1));
    const Ref is_kept =
        MustApply(t, comparison, {DenseView(t, *rows, {height, t.Int(1)}), columns});
    return Must(Where(t, is_kept, array, CastScalar(t, FromLiteral(t, Py_False), array->dtype())));
  });
}

}  // namespace

void AddArrayPatterns(LoweringTable& table) {
  table["numpy.arange"] = Arange;
  table["numpy.linspace"] = Linspace;
  table["numpy.eye"] = [](Tracer& t, const Arguments& arguments) {
    const auto bound = arguments.Bind({"N", "M", "k", "dtype"}, 1);
    return bound ? Eye(t, (*bound)[0], (*bound)[1], (*bound)[2], (*bound)[3]) : nullptr;
  };
  table["numpy.identity"] = [](Tracer& t, const Arguments& arguments) {
    const auto bound = arguments.Bind({"n", "dtype"}, 1);
    return bound ? Eye(t, (*bound)[0], nullptr, nullptr, (*bound)[1]) : nullptr;
  };
  table["numpy.tril"] = Triangle("greater_equal");
  table["numpy.triu"] = Triangle("less_equal");
}

}  // namespace seamjit::exec::specialize
