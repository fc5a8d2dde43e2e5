#include "exec/specialize/arrays/array_selection.h"

#include <numeric>

#include "exec/kernels/selection.h"
#include "exec/known_callables.h"
#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_masks.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/dense_arrays.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

bool IsMask(const Ref& item) { return item->IsArray() && item->dtype() == kNpBool; }
bool IsWholeMask(const Ref& index, const Ref& array) {
  return IsMask(index) && index->rank() == array->rank();
}

Ref WholeSlice(Tracer& t) { return MakeGroup(Form::kSlice, Refs(3, FromLiteral(t, Py_None))); }

// A number, a sequence of numbers or an array, as an array of `dtype` in memory.
Ref ValuesInMemory(Tracer& t, const Ref& values, Kind dtype) {
  if (values->IsArray()) return Evaluate(t, Must(CastTo(t, values, dtype)));
  const Refs items = SequenceArgument(values).value_or(Refs{values});
  Ref vector = NewArray(t, dtype, {t.Int(std::ssize(items))}, Layout::kC, false);
  for (int64_t i = 0; i < std::ssize(items); ++i) {
    if (!items[i]->IsScalar(kNumbers)) throw NoNativeForm();
    StoreElement(t, *vector, ElementAddress(t, *vector, {t.Int(i)}),
                 *Must(CastScalar(t, items[i], dtype)));
  }
  return vector;
}

bool IsIndexList(const Ref& item) {
  return item->Is(Form::kList) && std::ranges::all_of(item->items, [](const Ref& place) {
           return place->IsScalar(Only(kInt) | Between(kInt8, kInt64));
         });
}

// What an index picks: a row of `view` for each element of the broadcast integer arrays.
struct Picks {
  Ref view;
  Refs indices;
  Axes indexed;   // The axis that each runs along.
  Axes row;       // The other axes.
  Ids shape;      // Of the indices together.
  int place = 0;  // How many of the row's axes come before that shape in the result.

  [[nodiscard]] int index_rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] int rank() const { return index_rank() + static_cast<int>(row.size()); }
  // A list has the indices' axes, then the row's.
  [[nodiscard]] Ids ListShape() const {
    Ids whole = shape;
    for (const Axis& axis : row) whole.push_back(axis.extent);
    return whole;
  }
};

void AddMask(Tracer& t, Picks& picks, const Ref& mask, const Axes& axes, bool are_dense) {
  Ids shape;
  for (const Axis& axis : axes) shape.push_back(axis.extent);
  RequireMaskShape(t, *mask, shape);
  if (are_dense) {
    picks.indices.push_back(Nonzero(t, DenseVector(t, mask))[0]);
    picks.indexed.push_back({SizeOf(t, shape), axes.back().stride, axes.back().pace});
  } else {
    std::ranges::copy(Nonzero(t, mask), std::back_inserter(picks.indices));
    std::ranges::copy(axes, std::back_inserter(picks.indexed));
  }
}

std::optional<Picks> Pick(Tracer& t, const Ref& array, const Ref& index) {
  Refs items = index->Is(Form::kTuple) ? index->items : Refs{index};
  for (Ref& item : items) {
    if (IsIndexList(item)) item = ValuesInMemory(t, item, kInt64);
  }
  const auto is_integer = [](const Ref& item) {
    return item->Is(Form::kScalar) && !IsAbsentOrNone(item);
  };
  const auto width = [](const Ref& item) { return IsMask(item) ? item->rank() : 1; };
  Refs basic;
  int named_axes = 0;  // Of the view.
  for (const Ref& item : items) {
    if (item->IsArray() && !In(item->dtype(), kIntegers)) return std::nullopt;
    basic.insert(basic.end(), width(item), item->IsArray() ? WholeSlice(t) : item);
    if (!is_integer(item) && item->literal != Py_Ellipsis) named_axes += width(item);
  }
  Picks picks;
  picks.view = BasicView(t, *array, MakeGroup(Form::kTuple, basic));
  if (!picks.view) return std::nullopt;
  const Axes axes = AxesOf(*picks.view);
  auto next = axes.begin();
  int runs = 0;
  bool in_run = false;
  for (const Ref& item : items) {
    // Beside an array, an integer counts as one. If they are not all adjacent, they come first.
    const bool is_advanced = item->IsArray() || is_integer(item);
    if (is_advanced && !in_run) picks.place = ++runs == 1 ? static_cast<int>(picks.row.size()) : 0;
    in_run = is_advanced;
    if (is_integer(item)) continue;
    const auto end =
        next + (item->literal == Py_Ellipsis ? picks.view->rank() - named_axes : width(item));
    if (IsMask(item)) {
      AddMask(t, picks, item, {next, end}, array->layout == Layout::kC);
    } else if (item->IsArray()) {
      picks.indices.push_back(item);
      picks.indexed.push_back(*next);
    } else {
      picks.row.insert(picks.row.end(), next, end);
    }
    next = end;
  }
  picks.row.insert(picks.row.end(), next, axes.end());
  picks.shape = Broadcast(t, picks.indices);
  if (picks.rank() > kMaxRank) throw NoNativeForm();
  return picks;
}

// A pending array of offsets in bytes. Where an index is out of range, it refuses and gives 0.
Ref OffsetsAlong(Tracer& t, const Ref& given, const Axis& axis) {
  const auto step = [&](const char* operation, Kind dtype, const Refs& operands) {
    return Must(Elementwise(t, operation, dtype, operands));
  };
  t.Guard(t.IsNonZero(axis.extent), Reason::kShape);
  const Ref zero = MakeScalar(t, kInt64, t.Int(0));
  Ref index = Must(CastTo(t, given, kInt64));
  if (!In(given->dtype(), kUnsigned)) {
    const Ref wrapped = step("add", kInt64, {index, MakeScalar(t, kInt64, axis.extent)});
    index = step("where", kInt64, {step("less", kNpBool, {index, zero}), wrapped, index});
  }
  const Ref inside =
      step("less", kNpBool, {Must(CastTo(t, index, kUint64)), MakeScalar(t, kUint64, axis.extent)});
  index = Must(Require(t, step("where", kInt64, {inside, index, zero}), inside));
  return step("multiply", kInt64, {index, MakeScalar(t, kInt64, axis.stride)});
}

Ref GatherElements(Tracer& t, const Picks& picks, const std::vector<int>& paces) {
  Ref offsets;
  for (size_t i = 0; i < picks.indices.size(); ++i) {
    const Ref more = OffsetsAlong(t, picks.indices[i], picks.indexed[i]);
    offsets = offsets ? Must(Elementwise(t, "add", kInt64, {offsets, more})) : more;
  }
  const Ref origin = MakeView(t, *picks.view, picks.view->parts[kData], {t.Int(1)}, {t.Int(0)});
  return MakePending(t, "gather", origin->dtype(), picks.shape, paces, {origin, offsets});
}

// The axes of an array in memory, as it is broadcast to `shape`. Exits unless it fits.
Axes Stretched(Tracer& t, const Value& array, const Ids& shape) {
  Axes axes;
  for (const Id extent : shape) axes.push_back({extent, t.Int(0), 0});
  const Axes own = AxesOf(array);
  for (size_t i = 0, axis = shape.size() - own.size(); i < own.size(); ++i, ++axis) {
    if (array.extents[i] == 1) continue;
    t.Guard(t.Eq(own[i].extent, shape[axis]), Reason::kShape);
    axes[axis] = {shape[axis], own[i].stride, own[i].pace};
  }
  return axes;
}

// A view with one stride for the first `count` of these axes of `array`, or of a copy of it.
Ref JoinLeadingAxes(Tracer& t, const Ref& array, const Axes& axes, int count) {
  Ref view = MakeView(t, *array, array->parts[kData], axes);
  const bool repeats = std::all_of(axes.begin(), axes.begin() + count,
                                   [&](const Axis& axis) { return t.KnownInt(axis.stride) == 0; });
  if (count > 1 && !repeats) view = Dense(t, view, RowMajorPaces(view->rank()));
  const Axes own = AxesOf(*view);
  return MakeView(t, *view, view->parts[kData], Axes(own.begin() + count - 1, own.end()));
}

// One call of a kernel of selection.h.
struct RowKernelCall {
  // Only the strides of `list` matter: the step from row to row, then those of a row.
  RowKernelCall(Tracer& t, const Picks& picks, const Ref& list) : arrays{picks.view, list} {
    words = {t.Int(list->dtype()), SizeOf(t, picks.shape), t.Int(std::ssize(picks.row))};
    for (const Axis& axis : picks.row) words.push_back(axis.extent);
    words.push_back(picks.view->parts[kData]);
    for (const Axis& axis : picks.row) words.push_back(axis.stride);
    words.push_back(list->parts[kData]);
    std::ranges::copy(list->strides(), std::back_inserter(words));
    words.push_back(t.Int(std::ssize(picks.indices)));
    for (size_t i = 0; i < picks.indices.size(); ++i) {
      Ref index = Evaluate(t, Must(CastTo(t, picks.indices[i], kInt64)));
      index = JoinLeadingAxes(t, index, Stretched(t, *index, picks.shape), picks.index_rank());
      words.insert(words.end(), {index->parts[kData], index->stride(0), picks.indexed[i].extent,
                                 picks.indexed[i].stride});
      arrays.push_back(index);
    }
  }

  Ids words;
  Refs arrays;
};

// NumPy lists the rows in C order, keeps the order of each row's axes in memory, and gives a view
// if the indices' axes do not come first.
Ref TakeRows(Tracer& t, Picks picks) {
  std::vector<int> order(picks.row.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return picks.row[axis].pace; });
  const auto is_unranked = [&](const Axis& axis) {
    return axis.pace <= 0 && t.KnownInt(axis.extent) != 1;
  };
  if (order.size() > 1 && std::ranges::any_of(picks.row, is_unranked)) throw NoNativeForm();
  std::vector<int> paces = RowMajorPaces(picks.rank());
  for (size_t i = 0; i < order.size(); ++i)
    paces[picks.index_rank() + order[i]] = static_cast<int>(order.size() - i);
  Ref list = NewArray(t, picks.view->dtype(), picks.ListShape(), paces, false);

  Axes axes = AxesOf(*list);
  Axes listed = {axes[picks.index_rank() - 1]};
  const Axes row = std::exchange(picks.row, {});
  for (const int axis : order) {
    picks.row.push_back(row[axis]);
    listed.push_back(axes[picks.index_rank() + axis]);
  }
  const RowKernelCall call(t, picks, MakeView(t, *list, list->parts[kData], listed));
  CallKernel(t, "take", TakeKernel, call.words, call.arrays);
  if (picks.place == 0) return list;
  const auto row_start = axes.begin() + picks.index_rank();
  std::rotate(axes.begin(), row_start, row_start + picks.place);
  return MakeView(t, *list, list->parts[kData], axes);
}

void WriteRows(Tracer& t, const char* name, KernelFunction kernel, const Picks& picks,
               const Ref& given) {
  const Ref values = ValuesInMemory(t, given, picks.view->dtype());
  if (values->rank() > picks.rank()) throw NoNativeForm();
  Ids shape = picks.ListShape();
  const int moved = picks.index_rank() + picks.place;
  std::rotate(shape.begin(), shape.begin() + picks.index_rank(), shape.begin() + moved);
  Axes axes = Stretched(t, *values, shape);
  std::rotate(axes.begin(), axes.begin() + picks.place, axes.begin() + moved);
  const RowKernelCall call(t, picks, JoinLeadingAxes(t, values, axes, picks.index_rank()));
  t.state.operands.clear();
  t.Settle();
  t.spec.written_alias_sets.insert(picks.view->alias_set);
  CallKernel(t, name, kernel, call.words, call.arrays);
  t.NoteEffect();
}

Ref TakeAlongAxis(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "indices", "axis"}, 2);
  if (!bound) return nullptr;
  const auto& [array, indices, named] = std::tie((*bound)[0], (*bound)[1], (*bound)[2]);
  if (!array->IsArray() || !indices->IsArray() || !In(indices->dtype(), Between(kInt8, kUint32)))
    return nullptr;
  const auto axis = IsAbsentOrNone(named) ? 0 : SingleAxis(t, named, array->rank());
  if (!axis) return nullptr;
  Refs index(*axis, WholeSlice(t));
  index.push_back(indices);
  const bool flattens = IsAbsentOrNone(named) && array->rank() > 1;
  const Ref taken = Must(ItemsAt(t, flattens ? DenseVector(t, array) : Evaluate(t, array),
                                 MakeGroup(Form::kTuple, index)));
  const std::vector<int> paces = RowMajorPaces(taken->rank());
  return *axis == 0 && PacesOf(*taken) == paces ? taken : DenseCopy(t, taken, paces);
}

// Whether adding in the target's dtype gives what np.add.at does, to which no scalar is weak.
bool AddsAs(Kind dtype, const Value& terms) {
  if (!In(dtype, kFloats | Only(kInt32) | Only(kInt64) | Only(kUint32) | Only(kUint64)))
    return false;
  if (dtype == kInt32 && terms.IsScalar(Only(kInt))) return true;
  return (terms.IsArray() || terms.IsScalar(kNumbers & ~Only(kWideInt))) &&
         std::ranges::all_of(Members(terms.kinds),
                             [&](Kind kind) { return Promote(dtype, NumPyKindOf(kind)) == dtype; });
}

Ref AddAt(Tracer& t, const Arguments& arguments) {
  const Refs& values = arguments.values;
  if (!arguments.ArePositional(4, 4) || NameOfCallable(values[0]->constant) != "numpy.add" ||
      !values[1]->IsArray() || !HasArrayIndex(values[2]) ||
      !AddsAs(values[1]->dtype(), *values[3])) {
    return nullptr;
  }
  const Ref array = Evaluate(t, values[1]);
  const auto picks = array->writable ? Pick(t, array, values[2]) : std::nullopt;
  if (!picks || picks->row.size() > 1) throw NoNativeForm();
  WriteRows(t, "add_at", AddAtKernel, *picks, values[3]);
  return FromLiteral(t, Py_None);
}

Ref Bincount(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "weights", "minlength"}, 1);
  if (!bound) return nullptr;
  const auto& [given, weights, least] = std::tie((*bound)[0], (*bound)[1], (*bound)[2]);
  const auto is_vector = [](const Ref& value, Kinds dtypes) {
    return value->IsArray() && value->rank() == 1 && In(value->dtype(), dtypes);
  };
  const bool is_weighted = !IsAbsentOrNone(weights);
  if (!is_vector(given, Between(kNpBool, kUint32)) ||
      (is_weighted && !is_vector(weights, ~kComplexes))) {
    return nullptr;
  }
  Id count = least ? ToIndex(t, least, false) : t.Int(0);
  if (count == kNone) return nullptr;
  t.Guard(t.Le(t.Int(0), count), Reason::kDomain);
  t.Guard(t.IsNonZero(given->extent(0)), Reason::kShape);
  const Kind dtype = given->dtype() == kUint8 ? kUint8 : kInt64;
  const Ref values = DenseVector(t, Must(CastTo(t, given, dtype)));
  if (dtype != kUint8 || t.KnownInt(count).value_or(0) <= UINT8_MAX) {
    const Id largest = Reduce(t, "maximum", values, 1, false)->parts[kInteger];
    t.Guard(t.Below(largest, t.Int(kRangeLimit)), Reason::kDomain);
    count = t.Max(count, t.Add(largest, t.Int(1)));
  }
  Refs arrays = {values};
  if (is_weighted) {
    t.Guard(t.Eq(weights->extent(0), values->extent(0)), Reason::kShape);
    arrays.push_back(DenseVector(t, Must(CastTo(t, weights, kFloat64))));
  }
  Ref bins = NewArray(t, is_weighted ? kFloat64 : kInt64, {count}, Layout::kC, true);
  arrays.push_back(bins);
  CallKernel(t, "bincount", BincountKernel,
             {bins->parts[kData], count, values->parts[kData], values->extent(0), values->stride(0),
              is_weighted ? arrays[1]->parts[kData] : t.Int(0)},
             arrays);
  return bins;
}

}  // namespace

bool HasArrayIndex(const Ref& index) {
  const auto is_array = [](const Ref& item) { return item->IsArray() || IsIndexList(item); };
  return index->Is(Form::kTuple) ? std::ranges::any_of(index->items, is_array) : is_array(index);
}

Ref ItemsAt(Tracer& t, const Ref& array, const Ref& index) {
  if (IsWholeMask(index, array)) return Compress(t, array, index);
  const std::optional<Picks> picks = Pick(t, array, index);
  if (!picks) return nullptr;
  const auto paces = ResultPaces(picks->indices, picks->index_rank());
  if (paces && picks->row.empty() && !In(array->dtype(), kComplexes))
    return GatherElements(t, *picks, *paces);
  if (paces != RowMajorPaces(picks->index_rank())) throw NoNativeForm();
  return TakeRows(t, *picks);
}

Ref SetItemsAt(Tracer& t, const Ref& array, const Ref& index, const Ref& values) {
  if (!values->IsArray() && !values->IsScalar(kNumbers) && !SequenceArgument(values))
    return nullptr;
  if (IsWholeMask(index, array) && values->Is(Form::kScalar) && FillWhere(t, array, index, values))
    return Dead();
  const std::optional<Picks> picks = Pick(t, array, index);
  if (!picks) return nullptr;
  WriteRows(t, "put", PutKernel, *picks, values);
  return Dead();
}

void AddArraySelection(LoweringTable& table) {
  table["numpy.take"] = table[".take"] = TakeAlongAxis;
  table[".at"] = AddAt;
  table["numpy.bincount"] = Bincount;
}

}  // namespace seamjit::exec::specialize
