#include "exec/specialize/arrays/array_scans.h"

#include <cmath>

#include "exec/kernels/scans.h"
#include "exec/known_callables.h"
#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/dense_arrays.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/reductions.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

bool IsRealArray(const Ref& value) { return value->IsArray() && !In(value->dtype(), kComplexes); }

Ref ReplaceNans(Tracer& t, const Ref& array, double filler) {
  const Kind dtype = array->dtype();
  if (!In(dtype, kFloats)) return array;
  return Must(Where(t, MustApply(t, "isnan", {array}),
                    MakeScalar(t, dtype, t.Float(filler, MachineType(dtype))), array));
}

// NumPy raises for a slice of nothing but NaNs.
void RequireNumberInEachRow(Tracer& t, const Ref& array, int axis) {
  const Ref is_number = Must(CastTo(t, MustApply(t, "equal", {array, array}), kUint8));
  Ref found = Reduce(t, "maximum", is_number, 1U << axis, false);
  if (found->IsArray()) found = Reduce(t, "minimum", found, (1U << found->rank()) - 1, false);
  t.Guard(t.IsNonZero(found->parts[kInteger]), Reason::kDomain);
}

Lowering ArgExtreme(ScanStep extreme, bool skips_nans) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = arguments.Bind({"", "axis", "out", "keepdims"}, 1);
    if (!bound || !IsRealArray((*bound)[0]) || (*bound)[2]) return nullptr;
    Ref array = (*bound)[0];
    const bool is_whole = IsAbsentOrNone((*bound)[1]);
    const auto axis = is_whole ? 0 : SingleAxis(t, (*bound)[1], array->rank());
    const std::optional<bool> keeps_axis = FlagArgument(t, (*bound)[3]);
    if (!axis || !keeps_axis) return nullptr;
    Ids shape = is_whole ? Ids(*keeps_axis ? array->rank() : 1, t.Int(1)) : array->shape();
    shape[*axis] = t.Int(1);
    if (!*keeps_axis) shape.erase(shape.begin() + *axis);
    if (is_whole) array = DenseVector(t, array);
    t.Guard(t.IsNonZero(array->extent(*axis)), Reason::kShape);
    if (skips_nans && In(array->dtype(), kFloats)) {
      RequireNumberInEachRow(t, array, *axis);
      array = ReplaceNans(t, array, extreme == ScanStep::kMaximum ? -INFINITY : INFINITY);
    }
    Refs arrays = {Dense(t, array, PacesWithRowsAlong(array->rank(), *axis))};
    if (!shape.empty()) arrays.push_back(NewArray(t, kInt64, shape, Layout::kC, false));
    CallKernel(t, "arg_extreme", ArgExtremeKernel,
               {t.Int(array->dtype()), t.Int(static_cast<int>(extreme)), arrays[0]->parts[kData],
                SizeOf(t, shape), array->extent(*axis),
                shape.empty() ? t.Int(0) : arrays[1]->parts[kData]},
               arrays);
    return shape.empty() ? KernelInteger(t) : arrays[1];
  };
}

Ref ScanAlong(Tracer& t, ScanStep step, const Ref& array, int axis, const Ref& dtype_argument) {
  const bool is_arithmetic = step == ScanStep::kAdd || step == ScanStep::kMultiply;
  Kind dtype = array->dtype();
  if (is_arithmetic && In(dtype, kIntegers)) dtype = In(dtype, kUnsigned) ? kUint64 : kInt64;
  dtype = DtypeArgument(dtype_argument, dtype);
  const auto paces = ResultPaces({array}, array->rank());
  const Kinds supported =
      is_arithmetic ? Between(kInt8, kFloat64) : Between(kNpBool, kFloat64) & ~Only(kUint64);
  if (!paces || !In(dtype, supported) ||
      (In(dtype, kFloats) && !AssumeIgnored(t, kUnderflowError))) {
    throw NoNativeForm();
  }
  const Kind working = In(dtype, kFloats | Only(kUint64)) ? dtype : kInt64;
  const Ref source = Dense(t, Must(CastTo(t, Must(CastTo(t, array, dtype)), working)), *paces);
  const Ref totals = NewArray(t, working, array->shape(), *paces, false);
  Id outer = t.Int(1);
  Id inner = t.Int(1);
  for (int other = 0; other < array->rank(); ++other) {
    Id& product = (*paces)[other] > (*paces)[axis] ? outer : inner;
    if (other != axis) product = t.Mul(product, array->extent(other));
  }
  CallKernel(t, "accumulate", AccumulateKernel,
             {t.Int(working), t.Int(static_cast<int>(step)), source->parts[kData],
              totals->parts[kData], outer, array->extent(axis), inner},
             {source, totals});
  return Must(CastTo(t, totals, dtype));
}

Lowering Cumulative(ScanStep step, bool skips_nans) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = arguments.Bind({"", "axis", "dtype"}, 1);
    if (!bound || !IsRealArray((*bound)[0])) return nullptr;
    Ref array = (*bound)[0];
    const bool is_whole = IsAbsentOrNone((*bound)[1]);
    const auto axis = is_whole ? 0 : SingleAxis(t, (*bound)[1], array->rank());
    if (!axis) return nullptr;
    if (skips_nans) array = ReplaceNans(t, array, step == ScanStep::kAdd ? 0 : 1);
    if (is_whole && array->rank() > 1) array = DenseVector(t, array);
    return ScanAlong(t, step, array, *axis, (*bound)[2]);
  };
}

Ref UfuncAccumulate(Tracer& t, const Arguments& arguments) {
  static const std::map<std::string_view, ScanStep> steps = {
      {"numpy.add", ScanStep::kAdd},
      {"numpy.multiply", ScanStep::kMultiply},
      {"numpy.minimum", ScanStep::kMinimum},
      {"numpy.maximum", ScanStep::kMaximum}};
  const auto bound = arguments.Bind({"", "", "axis", "dtype"}, 2);
  if (!bound || !IsRealArray((*bound)[1])) return nullptr;
  const auto step = steps.find(NameOfCallable((*bound)[0]->constant));
  const auto axis = (*bound)[2] ? SingleAxis(t, (*bound)[2], (*bound)[1]->rank()) : 0;
  if (step == steps.end() || !axis) return nullptr;
  return ScanAlong(t, step->second, (*bound)[1], *axis, (*bound)[3]);
}

}  // namespace

void AddArrayScans(LoweringTable& table) {
  const auto add = [&](const std::string& name, Lowering (*make)(ScanStep, bool), ScanStep step) {
    table["numpy." + name] = table["." + name] = make(step, false);
    table["numpy.nan" + name] = make(step, true);
  };
  add("argmin", ArgExtreme, ScanStep::kMinimum);
  add("argmax", ArgExtreme, ScanStep::kMaximum);
  add("cumsum", Cumulative, ScanStep::kAdd);
  add("cumprod", Cumulative, ScanStep::kMultiply);
  table[".accumulate"] = UfuncAccumulate;
}

}  // namespace seamjit::exec::specialize
