#include "exec/specialize/arrays/array_segments.h"

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/array_reshaping.h"
#include "exec/specialize/arrays/array_views.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

Ref Rolled(Tracer& t, const Value& array, int axis, Id shift) {
  const Id zero = t.Int(0);
  const Id length = array.extent(axis);
  const Id remainder = t.Arithmetic(Opcode::kIntRem, shift, t.Max(length, t.Int(1)));
  const Id wrapped = t.Select(t.Lt(remainder, zero), t.Add(remainder, length), remainder);
  const Id rest = t.Sub(length, wrapped);
  Ref rolled = NewArray(t, array.dtype(), array.shape(), PacesOf(array), false);
  Copy(t, *Segment(t, *rolled, axis, wrapped, rest), *Segment(t, array, axis, zero, rest));
  Copy(t, *Segment(t, *rolled, axis, zero, wrapped), *Segment(t, array, axis, rest, wrapped));
  return rolled;
}

Ref Roll(Tracer& t, const Refs& bound) {
  const bool is_flat = IsAbsentOrNone(bound[2]);
  if (is_flat ? bound[0]->rank() > 1 && !IsInCOrder(*bound[0]) : !HasPlainPaces(*bound[0]))
    return nullptr;
  const auto axes = is_flat ? std::vector{0} : AxisListArgument(t, bound[2], bound[0]->rank());
  Ids shifts;
  for (const Ref& shift : OneOrMany(bound[1])) shifts.push_back(OffsetArgument(t, shift));
  if (!axes || axes->empty() || axes->size() != shifts.size() ||
      std::ranges::count(shifts, kNone) != 0) {
    return nullptr;
  }
  Ref array = Evaluate(t, bound[0]);
  const Ids shape = array->shape();
  if (is_flat && array->rank() > 1) array = DenseView(t, *array, {SizeOf(t, shape)});
  for (size_t i = 0; i < shifts.size(); ++i) array = Rolled(t, *array, (*axes)[i], shifts[i]);
  return is_flat ? DenseView(t, *array, shape) : array;
}

struct Margin {
  Id before;
  Id after;
};

// From one width, one pair, or a pair for each axis. Empty where NumPy must judge it.
std::vector<Margin> MarginsArgument(Tracer& t, const Ref& argument, int rank) {
  Refs pairs = OneOrMany(argument);
  if (pairs.empty()) return {};
  if (!SequenceArgument(pairs[0])) pairs = {argument};
  if (pairs.size() == 1) pairs.resize(rank, Ref(pairs[0]));
  if (std::ssize(pairs) != rank) return {};
  std::vector<Margin> margins;
  for (const Ref& pair : pairs) {
    const Refs widths = OneOrMany(pair);
    if (widths.size() != (pair == argument && widths.size() == 1 ? 1 : 2)) return {};
    margins.push_back({CountArgument(t, widths.front()), CountArgument(t, widths.back())});
    if (margins.back().before == kNone || margins.back().after == kNone) return {};
  }
  return margins;
}

// Fortran's only for an array that is contiguous in that order and not in C's.
Layout PaddedLayout(Tracer& t, const Ref& given) {
  if (given->rank() == 1 || IsInCOrder(*given)) return Layout::kC;
  const Ref array = Evaluate(t, given);
  const Id is_fortran = t.And(ContiguityFlag(t, *array, Layout::kFortran),
                              t.Not(ContiguityFlag(t, *array, Layout::kC)));
  t.Guard(array->layout == Layout::kFortran ? is_fortran : t.Not(is_fortran), Reason::kShape);
  return array->layout == Layout::kFortran ? Layout::kFortran : Layout::kC;
}

Ref Pad(Tracer& t, const Refs& bound) {
  const Ref& array = bound[0];
  const std::string mode = TextArgument(bound[2], "constant");
  const std::vector<Margin> margins = MarginsArgument(t, bound[1], array->rank());
  if (margins.empty() || (mode != "constant" && (mode != "edge" || bound[3]))) return nullptr;
  const Ref constant = bound[3] ? bound[3] : FromLiteral(t, Py_False);
  if (!constant->IsScalar(kNumbers & ~Only(kWideInt))) return nullptr;
  Ids shape;
  for (int axis = 0; axis < array->rank(); ++axis) {
    if (mode == "edge") t.Guard(t.IsNonZero(array->extent(axis)), Reason::kShape);
    shape.push_back(t.Add(array->extent(axis), t.Add(margins[axis].before, margins[axis].after)));
  }
  // Each region has the margins of one axis fewer than the one before it.
  Refs regions = {NewArray(t, array->dtype(), shape, PaddedLayout(t, array), false)};
  for (int axis = 0; axis < array->rank(); ++axis)
    regions.push_back(Segment(t, *regions.back(), axis, margins[axis].before, array->extent(axis)));
  Initialise(t, regions.back(), Resolved(t, array));
  for (int axis = array->rank() - 1; axis >= 0; --axis) {
    const auto fill = [&](Id start, Id width, Id edge) {
      if (t.KnownInt(width) == 0) return;
      Initialise(t, Segment(t, *regions[axis], axis, start, width),
                 mode == "edge" ? Segment(t, *regions[axis], axis, edge, t.Int(1)) : constant);
    };
    const auto [before, after] = margins[axis];
    const Id end = t.Add(before, array->extent(axis));
    fill(t.Int(0), before, before);
    fill(end, after, t.Sub(end, t.Int(1)));
  }
  return regions.front();
}

// A new array of `shape` with the elements that `axes`, some of which have a stride of 0, run over.
Ref Replicated(Tracer& t, const Value& array, const Axes& axes, const Ids& shape) {
  const Ref source = MakeView(t, array, array.parts[kData], axes);
  CheckedSize(t, source->shape());
  Ref result = NewArray(t, array.dtype(), shape, Layout::kC, false);
  Copy(t, *DenseView(t, *result, source->shape()), *source);
  return result;
}

Ref Tile(Tracer& t, const Refs& bound) {
  Ids counts;
  for (const Ref& count : OneOrMany(bound[1])) counts.push_back(CountArgument(t, count));
  const size_t rank = std::max<size_t>(counts.size(), bound[0]->rank());
  if (2 * rank > kMaxRank || std::ranges::count(counts, kNone) != 0) return nullptr;
  counts.insert(counts.begin(), rank - counts.size(), t.Int(1));
  // NumPy keeps the order of the axes in memory when it repeats nothing.
  t.Guard(t.Ne(CheckedSize(t, counts), t.Int(1)), Reason::kShape);
  const Ref array = Evaluate(t, bound[0]);
  Axes own = AxesOf(*array);
  own.insert(own.begin(), rank - own.size(), {t.Int(1), t.Int(0), 0});
  Axes axes;
  Ids shape;
  for (size_t axis = 0; axis < rank; ++axis) {
    axes.insert(axes.end(), {{counts[axis], t.Int(0), 0}, own[axis]});
    shape.push_back(t.Mul(counts[axis], own[axis].extent));
  }
  return DenseView(t, *Replicated(t, *array, axes, shape), shape);
}

Ref RepeatElements(Tracer& t, const Refs& bound) {
  const int rank = bound[0]->rank();
  const auto axis = IsAbsentOrNone(bound[2]) ? rank - 1 : AxisArgument(t, bound[2], rank);
  const Id count = CountArgument(t, bound[1]);
  if (!axis || count == kNone || rank == kMaxRank) return nullptr;
  const Ref array = Evaluate(t, bound[0]);
  Axes axes = AxesOf(*array);
  axes.insert(axes.begin() + *axis + 1, {count, t.Int(0), 0});
  Ids shape = IsAbsentOrNone(bound[2]) ? Ids{SizeOf(t, array->shape())} : array->shape();
  Id& grown = shape[IsAbsentOrNone(bound[2]) ? 0 : *axis];
  grown = t.Mul(grown, count);
  return Replicated(t, *array, axes, shape);
}

Ref Diff(Tracer& t, const Refs& bound) {
  constexpr int64_t kMaxOrder = 4;
  const std::optional<int64_t> order = bound[1] ? FixInteger(t, *bound[1]) : 1;
  const auto axis = AxisArgument(t, bound[2], bound[0]->rank(), -1);
  if (!axis || !order || *order < 1 || *order > kMaxOrder) return nullptr;
  Ref array = bound[0];
  for (int64_t i = 0; i < *order; ++i) {
    array = Evaluate(t, array);
    const Id start = t.Min(array->extent(*axis), t.Int(1));
    const Id length = t.Sub(array->extent(*axis), start);
    array = MustApply(
        t, array->dtype() == kNpBool ? "not_equal" : "subtract",
        {Segment(t, *array, *axis, start, length), Segment(t, *array, *axis, t.Int(0), length)});
  }
  return array;
}

Ref Cross(Tracer& t, const Refs& bound) {
  constexpr int kComponents = 3;
  const auto suits = [](const Ref& value) {
    return value->IsArray() && !In(value->dtype(), kBools | kComplexes);
  };
  if (!std::ranges::all_of(bound, suits)) return nullptr;
  for (const Ref& vectors : bound)
    t.Guard(t.Eq(vectors->shape().back(), t.Int(kComponents)), Reason::kShape);
  const Ref a = Evaluate(t, bound[0]);
  const Ref b = Evaluate(t, bound[1]);
  Ref result =
      NewArray(t, Promote(a->dtype(), b->dtype()), Broadcast(t, {a, b}), Layout::kC, false);
  const auto component = [&](const Ref& vectors, int index) {
    return Segment(t, *vectors, vectors->rank() - 1, t.Int(index % kComponents), t.Int(1));
  };
  const auto product = [&](int i, int j) {
    return MustApply(t, "multiply", {component(a, i), component(b, j)});
  };
  for (int i = 0; i < kComponents; ++i) {
    Initialise(t, component(result, i),
               MustApply(t, "subtract", {product(i + 1, i + 2), product(i + 2, i + 1)}));
  }
  return result;
}

}  // namespace

void AddArraySegments(LoweringTable& table) {
  table["numpy.roll"] = OnArray({"a", "shift", "axis"}, 2, Roll);
  table["numpy.pad"] = [](Tracer& t, const Arguments& arguments) {
    const auto bound = arguments.Bind({"array", "pad_width", "mode", "constant_values"}, 2);
    // The value has no position.
    const bool is_valid = bound && arguments.values.size() - arguments.keywords.size() < 4;
    return is_valid && bound->front()->IsArray() ? Pad(t, *bound) : nullptr;
  };
  table["numpy.tile"] = OnArray({"A", "reps"}, 2, Tile);
  table["numpy.repeat"] = table[".repeat"] = OnArray({"", "repeats", "axis"}, 2, RepeatElements);
  table["numpy.diff"] = OnArray({"a", "n", "axis"}, 1, Diff);
  table["numpy.cross"] = OnArray({"a", "b"}, 2, Cross);
}

}  // namespace seamjit::exec::specialize
