#include "exec/specialize/arrays/array_ordering.h"

#include "exec/kernels/ordering.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/dense_arrays.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// The words that describe these arrays to a kernel of ordering.h, then the rest.
Ids OrderingWords(Tracer& t, const Refs& arrays, const Ids& rest) {
  Ids words;
  for (const Ref& array : arrays) {
    words.insert(words.end(), {t.Int(array->dtype()), t.Int(array->rank())});
    words.insert(words.end(), array->parts.begin() + kData, array->parts.end());
  }
  words.insert(words.end(), rest.begin(), rest.end());
  return words;
}

bool IsWord(const Ref& argument, const char* word) {
  return argument->Is(Form::kConstant) && PyUnicode_CheckExact(argument->constant) &&
         PyUnicode_CompareWithASCIIString(argument->constant, word) == 0;
}

std::optional<Ordering> OrderingOfKind(const Ref& kind) {
  if (IsAbsentOrNone(kind) || IsWord(kind, "quicksort")) return Ordering::kSort;
  if (IsWord(kind, "stable") || IsWord(kind, "mergesort")) return Ordering::kStableSort;
  return std::nullopt;
}

enum class Reordered : uint8_t { kCopy, kInPlace, kIndices };

Lowering Reorder(bool partitions, Reordered wanted) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = partitions ? arguments.Bind({"", "kth", "axis"}, 2)
                                  : arguments.Bind({"", "axis", "kind"}, 1);
    if (!bound || !bound->front()->IsArray()) return nullptr;
    Ref array = bound->front();
    const Ref& named = (*bound)[partitions ? 2 : 1];
    const auto axis = named ? SingleAxis(t, named, array->rank()) : array->rank() - 1;
    const auto ordering = partitions ? Ordering::kPartition : OrderingOfKind((*bound)[2]);
    Id place = partitions ? ToIndex(t, (*bound)[1], false) : t.Int(0);
    if (!axis || !ordering || place == kNone) return nullptr;
    if (partitions) {
      place = t.Add(place, t.Select(t.Lt(place, t.Int(0)), array->extent(*axis), t.Int(0)));
      t.Guard(t.Below(place, array->extent(*axis)), Reason::kDomain);
    }
    const std::vector<int> paces = PacesOf(*array);
    if (wanted == Reordered::kCopy && (paces.empty() || std::ranges::count(paces, 0) != 0))
      return nullptr;
    array = wanted == Reordered::kCopy ? DenseCopy(t, array, paces) : Evaluate(t, array);
    Ref result = array;
    if (wanted == Reordered::kIndices) {
      result = NewArray(t, kInt64, array->shape(), Layout::kC, false);
    } else if (wanted == Reordered::kInPlace) {
      if (!array->writable) return nullptr;
      t.Settle();
      t.spec.written_alias_sets.insert(array->alias_set);
    }
    CallKernel(t, "order", OrderKernel,
               OrderingWords(t, {array},
                             {t.Int(static_cast<int>(*ordering)), t.Int(*axis), place,
                              wanted == Reordered::kIndices ? result->parts[kData] : t.Int(0)}),
               {array, result});
    if (wanted != Reordered::kInPlace) return result;
    t.NoteEffect();
    return FromLiteral(t, Py_None);
  };
}

// The dtype in which NumPy compares, if it is the same for every kind of key. No scalar is weak.
Kind SearchDtype(const Value& sorted, const Value& keys) {
  if (!keys.IsArray() && !keys.IsScalar(kNumbers & ~Only(kWideInt))) return kOtherKind;
  Kinds dtypes = 0;
  for (const Kind kind : Members(keys.kinds))
    dtypes |= Only(Promote(sorted.dtype(), NumPyKindOf(kind)));
  return IsSingle(dtypes) ? FirstOf(dtypes) : kOtherKind;
}

Ref SearchSorted(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "v", "side"}, 2);
  if (!bound) return nullptr;
  const auto& [array, given, named] = std::tie((*bound)[0], (*bound)[1], (*bound)[2]);
  const bool is_right = named && IsWord(named, "right");
  if (!array->IsArray() || array->rank() != 1 || (named && !is_right && !IsWord(named, "left")))
    return nullptr;
  const Kind dtype = SearchDtype(*array, *given);
  if (dtype == kOtherKind) return nullptr;
  const Ref sorted = Evaluate(t, Must(CastTo(t, array, dtype)));
  Ref keys = Evaluate(t, Must(CastTo(t, given, dtype)));
  const Id side = t.Int(is_right ? NPY_SEARCHRIGHT : NPY_SEARCHLEFT);
  if (!given->IsArray() && (dtype == kFloat64 || dtype == kInt64)) {
    CallKernel(t, "bisect", BisectKernel,
               {t.Int(dtype), sorted->parts[kData], sorted->extent(0), sorted->stride(0), side,
                ElementWords(t, *keys)[0]},
               {sorted});
    return KernelInteger(t);
  }
  if (!given->IsArray()) keys = ArrayOfOne(t, *keys);
  const Ref places = NewArray(t, kInt64, keys->shape(), Layout::kC, false);
  CallKernel(t, "searchsorted", SearchSortedKernel,
             OrderingWords(t, {sorted, keys}, {side, places->parts[kData]}),
             {sorted, keys, places});
  return given->IsArray() ? places : LoadElement(t, *places, places->parts[kData]);
}

// The size below which working in float64 gives NumPy's result, with no overflow.
double QuantileLimit(Kind dtype) {
  if (In(dtype, kIntegers)) return 0x1p52;
  return dtype == kFloat32 ? 0x1p126 : 0x1p1022;
}

// The median if `fraction` is kNone.
Ref QuantileOf(Tracer& t, Ref array, const Ref& named, Id fraction) {
  const auto axis = IsAbsentOrNone(named) ? 0 : SingleAxis(t, named, array->rank());
  if (!axis || (!IsAbsentOrNone(named) && array->rank() > 2) || !AssumeIgnored(t, kUnderflowError))
    return nullptr;
  const Kind dtype = array->dtype();
  const bool is_whole = IsAbsentOrNone(named) || array->rank() == 1;
  Ref rows = DenseCopy(t, Must(CastTo(t, array, kFloat64)),
                       PacesWithRowsAlong(array->rank(), is_whole ? array->rank() - 1 : *axis));
  if (is_whole) {
    rows = DenseVector(t, rows);
  } else if (*axis == 0) {
    const Axes axes = AxesOf(*rows);
    rows = MakeView(t, *rows, rows->parts[kData], Axes{axes[1], axes[0]});
  }
  for (const Id extent : rows->shape()) t.Guard(t.IsNonZero(extent), Reason::kShape);
  Ref result = NewArray(t, kFloat64, {is_whole ? t.Int(1) : rows->extent(0)}, Layout::kC, false);
  CallKernel(
      t, "quantile", QuantileKernel,
      OrderingWords(t, {rows},
                    {t.Int(fraction == kNone ? 1 : 0), fraction == kNone ? t.Float(0.5) : fraction,
                     t.Float(QuantileLimit(dtype)), result->parts[kData]}),
      {rows, result});
  if (is_whole) result = LoadElement(t, *result, result->parts[kData]);
  return dtype == kFloat32 ? Must(CastTo(t, result, dtype)) : result;
}

Ref Median(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "axis"}, 1);
  if (!bound || !(*bound)[0]->IsArray() || In((*bound)[0]->dtype(), kComplexes)) return nullptr;
  return QuantileOf(t, (*bound)[0], (*bound)[1], kNone);
}

// NumPy interpolates in the array's own dtype, and not at all for a quantile that is an integer.
Lowering Quantile(double whole, Kinds fractions) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = arguments.Bind({"", "q", "axis"}, 2);
    if (!bound || !(*bound)[0]->IsArray() || !(*bound)[1]->IsScalar(fractions) ||
        !In((*bound)[0]->dtype(), Only(kFloat64) | Only(kInt64))) {
      return nullptr;
    }
    const Id part = ToReal(t, *(*bound)[1], Type::kF64);
    return QuantileOf(t, (*bound)[0], (*bound)[2],
                      t.Emit(Opcode::kFloatDiv, {part, t.Float(whole)}));
  };
}

}  // namespace

void AddArrayOrdering(LoweringTable& table) {
  for (const bool partitions : {false, true}) {
    const std::string name = partitions ? "partition" : "sort";
    table["numpy." + name] = Reorder(partitions, Reordered::kCopy);
    table["numpy.arg" + name] = table[".arg" + name] = Reorder(partitions, Reordered::kIndices);
    table["." + name] = Reorder(partitions, Reordered::kInPlace);
  }
  table["numpy.searchsorted"] = table[".searchsorted"] = SearchSorted;
  table["numpy.median"] = Median;
  constexpr Kinds kDoubles = Only(kFloat) | Only(kFloat64);
  table["numpy.quantile"] = Quantile(1, kDoubles);
  table["numpy.percentile"] = Quantile(100, kDoubles | Only(kInt) | Only(kInt64));
}

}  // namespace seamjit::exec::specialize
