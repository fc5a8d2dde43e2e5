#include "exec/specialize/arrays/reductions.h"

#include <cmath>

#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// One call. Its results are arrays, or NumPy scalars where no axis is left.
struct Reducer {
  Tracer& t;
  Ref array;
  unsigned axes;
  bool keep_axes;
  Ref dtype_argument;
  Ref ddof;

  [[nodiscard]] Ref Over(const std::string& reduction, const Ref& operand) const {
    return Reduce(t, reduction, Must(operand), axes, keep_axes);
  }
  [[nodiscard]] Ref Number(double value, Kind dtype) const {
    return MakeScalar(t, dtype, t.Float(value, MachineType(dtype)));
  }
  [[nodiscard]] bool HasNans() const { return In(array->dtype(), kFloats); }

  [[nodiscard]] Ref Arithmetic(const char* op, const char* ufunc, const Ref& a,
                               const Ref& b) const {
    return a->IsArray() || b->IsArray() ? MustApply(t, ufunc, {a, b})
                                        : Must(ScalarBinary(t, op, a, b));
  }

  [[nodiscard]] Ref Root(const Ref& value) const {
    if (value->IsArray()) return MustApply(t, "sqrt", {value});
    return MakeScalar(t, value->dtype(), t.Intrinsic("sqrt", {value->parts[kReal]}));
  }

  // NumPy warns of a slice with too few values, whatever np.errstate says.
  [[nodiscard]] Ref Positive(const Ref& count) const {
    const Ref zero = MakeScalar(t, kInt, t.Int(0));
    if (count->IsArray()) return Must(Require(t, count, MustApply(t, "greater", {count, zero})));
    t.Guard(ScalarTruth(t, *Must(Compare(t, ">", count, zero))), Reason::kDomain);
    return count;
  }

  [[nodiscard]] Ref Length() const {
    Id count = t.Int(1);
    for (int axis = 0; axis < array->rank(); ++axis) {
      if (((axes >> axis) & 1U) != 0) count = t.Mul(count, array->extent(axis));
    }
    return MakeScalar(t, kInt, count);
  }

  [[nodiscard]] Ref Accumulate(const char* reduction, const Ref& operand) const {
    Kind dtype = operand->dtype();
    if (In(dtype, kIntegers)) dtype = In(dtype, kUnsigned) ? kUint64 : kInt64;
    dtype = DtypeArgument(dtype_argument, dtype);
    if (!In(dtype, (kIntegers & ~kBools) | kFloats) || (In(dtype, kIntegers) && HasNans()))
      throw NoNativeForm();
    return Over(reduction, CastTo(t, operand, dtype));
  }

  [[nodiscard]] Ref AsFloats() const {
    const Kind dtype = DtypeArgument(dtype_argument, HasNans() ? array->dtype() : kFloat64);
    if (!In(dtype, kFloats)) throw NoNativeForm();
    return Must(CastTo(t, array, dtype));
  }

  [[nodiscard]] Ref WithoutNans(const Ref& operand, double filler) const {
    return HasNans() ? Must(Where(t, MustApply(t, "isnan", {array}),
                                  Number(filler, operand->dtype()), operand))
                     : operand;
  }

  [[nodiscard]] Ref Count(bool skips_nans) const {
    if (!skips_nans || !HasNans()) return Length();
    return Over("add", CastTo(t, MustApply(t, "equal", {array, array}), kInt64));
  }

  [[nodiscard]] Ref Average(const Ref& operand, bool skips_nans, const Ref& count) const {
    const Ref total = Over("add", skips_nans ? WithoutNans(operand, 0) : operand);
    return Arithmetic("/", "divide", total, Must(CastTo(t, Positive(count), operand->dtype())));
  }

  [[nodiscard]] Ref Variance(bool skips_nans) const {
    if (dtype_argument || (ddof && !ddof->IsScalar(kPythonInts))) throw NoNativeForm();
    Reducer kept = *this;
    // A scalar mean is quicker than an array of one element.
    kept.keep_axes = std::popcount(axes) < array->rank();
    const Ref values = AsFloats();
    const Ref kept_count = kept.Count(skips_nans);
    const Ref deviation =
        MustApply(t, "subtract", {values, kept.Average(values, skips_nans, kept_count)});
    Ref count = kept.keep_axes == keep_axes ? kept_count : Count(skips_nans);
    if (ddof) count = Arithmetic("-", "subtract", count, ddof);
    return Average(MustApply(t, "square", {deviation}), skips_nans, count);
  }

  // Bools are reduced as bytes.
  [[nodiscard]] Ref Extreme(const char* reduction, const Ref& operand) const {
    if (operand->dtype() != kNpBool) return Over(reduction, operand);
    const Ref bytes = Over(reduction, CastTo(t, operand, kUint8));
    return Must(CastTo(t, bytes, kNpBool));
  }

  [[nodiscard]] Ref NanExtreme(const char* reduction) const {
    if (!HasNans()) return Extreme(reduction, array);
    // Only a slice of nothing but NaNs, of which NumPy warns, or of infinities, gives the filler.
    const double filler = reduction == std::string("maximum") ? -INFINITY : INFINITY;
    const Ref result = Over(reduction, WithoutNans(array, filler));
    const Ref unlikely = Number(filler, array->dtype());
    if (result->IsArray()) return Require(t, result, MustApply(t, "not_equal", {result, unlikely}));
    t.Guard(ScalarTruth(t, *Compare(t, "!=", result, unlikely)), Reason::kDomain);
    return result;
  }
};

using Method = std::function<Ref(const Reducer&)>;

// `names` lists NumPy's parameters in order. Any that is passed and is not read here, such as
// `out`, leaves the call to NumPy.
Lowering Reduction(const std::vector<std::string_view>& names, const Method& method) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const std::optional<Refs> bound = arguments.Bind(names, 1);
    if (!bound) return nullptr;
    std::map<std::string_view, Ref> named;
    for (size_t i = 0; i < names.size(); ++i) named[names[i]] = (*bound)[i];
    const Ref array = Resolved(t, bound->front());
    const bool is_plain = !named["out"] && IsAbsentOrNone(named["ord"]);
    if (!array->IsArray() || In(array->dtype(), kComplexes) || !is_plain) return nullptr;
    const std::optional<unsigned> axes = AxesArgument(t, named["axis"], array->rank());
    const std::optional<bool> keep_axes = FlagArgument(t, named["keepdims"]);
    if (!axes || !keep_axes || !AssumeIgnored(t, kUnderflowError)) return nullptr;
    if (std::ranges::count(names, "ord") != 0 && named["axis"] && std::popcount(*axes) > 2)
      return nullptr;
    return method({t, array, *axes, *keep_axes, named["dtype"], named["ddof"]});
  };
}

}  // namespace

std::optional<unsigned> AxesArgument(Tracer& t, const Ref& axis, int rank) {
  if (IsAbsentOrNone(axis)) return (1U << rank) - 1;
  unsigned mask = 0;
  for (const Ref& item : axis->Is(Form::kTuple) ? axis->items : Refs{axis}) {
    const std::optional<int64_t> index =
        item->IsScalar(Only(kInt)) ? FixInteger(t, *item) : std::nullopt;
    if (!index || *index < -rank || *index >= rank) return std::nullopt;
    const unsigned bit = 1U << (*index < 0 ? *index + rank : *index);
    if ((mask & bit) != 0) return std::nullopt;
    mask |= bit;
  }
  return mask != 0 ? std::optional(mask) : std::nullopt;
}

std::optional<bool> FlagArgument(Tracer& t, const Ref& flag) {
  if (!flag) return false;
  const std::optional<int64_t> value =
      flag->IsScalar(Only(kBool)) ? FixInteger(t, *flag) : std::nullopt;
  return value ? std::optional(*value != 0) : std::nullopt;
}

void AddReductions(LoweringTable& table) {
  const std::vector<std::string_view> typed = {"", "axis", "dtype", "out", "keepdims"};
  const std::vector<std::string_view> plain = {"", "axis", "out", "keepdims"};
  const std::vector<std::string_view> spread = {"", "axis", "dtype", "out", "ddof", "keepdims"};
  const auto add = [&](const std::string& name, const auto& names, const Method& method) {
    table["numpy." + name] = Reduction(names, method);
    table["." + name] = Reduction(names, method);
  };
  for (const bool skips : {false, true}) {
    const std::string nan = skips ? "nan" : "";
    add(nan + "sum", typed, [skips](const Reducer& r) {
      return r.Accumulate("add", skips ? r.WithoutNans(r.array, 0) : r.array);
    });
    add(nan + "prod", typed, [skips](const Reducer& r) {
      return r.Accumulate("multiply", skips ? r.WithoutNans(r.array, 1) : r.array);
    });
    add(nan + "mean", typed,
        [skips](const Reducer& r) { return r.Average(r.AsFloats(), skips, r.Count(skips)); });
    add(nan + "var", spread, [skips](const Reducer& r) { return r.Variance(skips); });
    add(nan + "std", spread, [skips](const Reducer& r) { return r.Root(r.Variance(skips)); });
  }
  for (const auto& [name, reduction] :
       {std::pair<std::string, const char*>{"max", "maximum"}, {"min", "minimum"}}) {
    const Method extreme = [reduction = reduction](const Reducer& r) {
      return r.Extreme(reduction, r.array);
    };
    add(name, plain, extreme);
    add("a" + name, plain, extreme);
    add("nan" + name, plain,
        [reduction = reduction](const Reducer& r) { return r.NanExtreme(reduction); });
  }
  add("any", plain,
      [](const Reducer& r) { return r.Extreme("maximum", Must(CastTo(r.t, r.array, kNpBool))); });
  add("all", plain,
      [](const Reducer& r) { return r.Extreme("minimum", Must(CastTo(r.t, r.array, kNpBool))); });
  table["numpy.ptp"] = Reduction(plain, [](const Reducer& r) {
    const Ref highest = r.Extreme("maximum", r.array);
    return r.Arithmetic("-", "subtract", highest, r.Extreme("minimum", r.array));
  });
  table["numpy.count_nonzero"] = Reduction({"", "axis"}, [](const Reducer& r) {
    const Ref count = r.Over("add", CastTo(r.t, Must(CastTo(r.t, r.array, kNpBool)), kInt64));
    if (count->IsArray()) return count;
    // Before NumPy 2.3, the count of a whole array is a Python int.
    const py::object sample = py::module_::import("numpy").attr("count_nonzero")(py::make_tuple(1));
    if (KindOf(sample.ptr()) != kInt64) throw NoNativeForm();
    return count;
  });
  table["numpy.linalg.norm"] = Reduction({"", "ord", "axis", "keepdims"}, [](const Reducer& r) {
    return r.Root(r.Over("add", MustApply(r.t, "square", {r.AsFloats()})));
  });
}

}  // namespace seamjit::exec::specialize
