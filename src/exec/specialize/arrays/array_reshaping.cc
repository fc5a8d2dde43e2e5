#include "exec/specialize/arrays/array_reshaping.h"

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/shape_arguments.h"

namespace seamjit::exec::specialize {
namespace {

// Without the axes that are known to have length 1, unless it has no others.
Axes AxesThatMatter(const Tracer& t, const Value& array) {
  Axes axes = AxesOf(array);
  std::erase_if(axes, [&](const Axis& axis) { return t.KnownInt(axis.extent) == 1; });
  return axes.empty() ? Axes{AxesOf(array)[0]} : axes;
}

bool IsDense(Tracer& t, const Value& array) {
  return array.layout == Layout::kC ||
         MakeView(t, array, array.parts[kData], AxesThatMatter(t, array))->layout == Layout::kC;
}

// Whether the paces of the axes that are not known to have length 1 fall, as they do in C order.
bool PacesFall(const Value& array) {
  const std::vector<int> paces = PacesOf(array);
  int previous = kMaxRank + 1;
  for (int axis = 0; axis < std::ssize(paces); ++axis) {
    if (array.extents[axis] == 1) continue;
    if (paces[axis] == 0 || paces[axis] > previous) return false;
    previous = paces[axis];
  }
  return !paces.empty();
}

// Works out an extent of -1. Exits unless the shape has that size.
bool CompleteShape(Tracer& t, Ids& shape, Id size) {
  if (std::ranges::count(shape, t.Int(-1)) > 1) return false;
  const auto unknown = std::ranges::find(shape, t.Int(-1));
  if (unknown == shape.end()) {
    t.Guard(t.Eq(CheckedSize(t, shape), size), Reason::kShape);
    return true;
  }
  *unknown = t.Int(1);
  const Id known = CheckedSize(t, shape);
  *unknown = t.Arithmetic(Opcode::kIntDiv, size, t.Max(known, t.Int(1)));
  t.Guard(t.And(t.IsNonZero(known), t.Eq(t.Mul(*unknown, known), size)), Reason::kShape);
  return true;
}

struct Regrouped {
  Id is_possible;
  Ids strides;
};

// A view is possible if, wherever one axis does not continue the next in memory, the new shape has
// a boundary between axes too.
Regrouped Regroup(Tracer& t, const Axes& axes, const Ids& shape) {
  const Id one = t.Int(1);
  const Id is_empty = t.Eq(SizeOf(t, shape), t.Int(0));
  Ids steps;  // How many elements each new axis steps over.
  for (auto extent = shape.begin(); extent != shape.end(); ++extent)
    steps.push_back(SizeOf(t, {extent + 1, shape.end()}));
  Regrouped result{t.Bool(true), {}};
  for (const Id step : steps) result.strides.push_back(t.Mul(axes.back().stride, step));
  Id count = axes.back().extent;
  Id continuation = t.Mul(axes.back().stride, count);
  for (auto axis = axes.rbegin() + 1; axis != axes.rend(); ++axis) {
    const Id is_single = t.Eq(axis->extent, one);
    Id fits = t.Or(is_single, t.Or(t.Eq(count, one), t.Eq(axis->stride, continuation)));
    for (size_t i = 0; i < steps.size(); ++i) {
      fits = t.Or(fits, t.Eq(count, steps[i]));
      const Id strides_over = t.Arithmetic(Opcode::kIntDiv, steps[i], t.Max(count, one));
      result.strides[i] = t.Select(t.Or(is_single, t.Lt(steps[i], count)), result.strides[i],
                                   t.Mul(axis->stride, strides_over));
    }
    result.is_possible = t.And(result.is_possible, fits);
    continuation = t.Select(is_single, continuation, t.Mul(axis->stride, axis->extent));
    count = t.Mul(count, axis->extent);
  }
  result.is_possible = t.Or(result.is_possible, is_empty);
  return result;
}

Ref Reshaped(Tracer& t, const Ref& given, const Ref& argument) {
  std::optional<Ids> shape = ShapeArgument(t, argument);
  if (!shape || !CompleteShape(t, *shape, SizeOf(t, given->shape()))) return nullptr;
  const Ref array = Evaluate(t, given);
  if (IsDense(t, *array)) return DenseView(t, *array, *shape);
  const Axes own = AxesThatMatter(t, *array);
  const Regrouped regrouped = Regroup(t, own, *shape);
  // The strides decide between a view and a copy, so this expects what has happened so far.
  const std::optional<ValueType> seen = t.feedback().ResultType();
  if (own.size() > 1 && (!seen || seen->layout == Layout::kC)) {
    t.Guard(t.Not(regrouped.is_possible), Reason::kShape);
    return DenseView(t, *Evaluate(t, CopyInOrder(t, array, array->dtype(), "C")), *shape);
  }
  t.Guard(regrouped.is_possible, Reason::kShape);
  Axes axes;
  for (size_t i = 0; i < shape->size(); ++i) {
    const auto pace = static_cast<int64_t>(shape->size() - i);
    axes.push_back({(*shape)[i], regrouped.strides[i], PacesFall(*array) ? pace : -1});
  }
  return MakeView(t, *array, array->parts[kData], axes);
}

Ref ReshapeMethod(Tracer& t, const Arguments& arguments) {
  const Refs& values = arguments.values;
  if (!arguments.ArePositional(2, 1 + kMaxRank) || !values[0]->IsArray()) return nullptr;
  t.spec.has_numeric_work = true;
  return Reshaped(
      t, values[0],
      values.size() == 2 ? values[1] : MakeGroup(Form::kTuple, {values.begin() + 1, values.end()}));
}

Ref Flattened(Tracer& t, const Refs& bound) {
  const Ref& array = bound[0];
  Ref flat = NewArray(t, array->dtype(), {SizeOf(t, array->shape())}, Layout::kC, false);
  Initialise(t, DenseView(t, *flat, array->shape()), array);
  return flat;
}

// For an array in memory. Exits if it is C-contiguous and that was not known.
bool NeedsCopyToBeDense(Tracer& t, const Value& array) {
  if (IsDense(t, array)) return false;
  t.Guard(t.Not(ContiguityFlag(t, array, Layout::kC)), Reason::kShape);
  return true;
}

Ref Raveled(Tracer& t, const Refs& bound) {
  const Ref array = Evaluate(t, bound[0]);
  return NeedsCopyToBeDense(t, *array) ? Flattened(t, {array})
                                       : DenseView(t, *array, {SizeOf(t, array->shape())});
}

Ref AsContiguous(Tracer& t, const Refs& bound) {
  const Kind dtype = DtypeArgument(bound[1], bound[0]->dtype());
  if (dtype != bound[0]->dtype()) return CopyInOrder(t, bound[0], dtype, "C");
  if (IsInCOrder(*bound[0])) return bound[0];
  const Ref array = Evaluate(t, bound[0]);
  return NeedsCopyToBeDense(t, *array) ? CopyInOrder(t, array, dtype, "C") : array;
}

Ref WithNewAxes(Tracer& t, const Ref& given, std::vector<int> places) {
  const Ref array = Evaluate(t, given);
  Axes axes = AxesOf(*array);
  Ids shape = array->shape();
  std::ranges::sort(places);
  for (const int place : places) {
    axes.insert(axes.begin() + place, {t.Int(1), t.Int(0), 0});
    shape.insert(shape.begin() + place, t.Int(1));
  }
  return array->layout == Layout::kC ? DenseView(t, *array, shape)
                                     : MakeView(t, *array, array->parts[kData], axes);
}

Ref ExpandDims(Tracer& t, const Refs& bound) {
  const int rank = bound[0]->rank() + static_cast<int>(OneOrMany(bound[1]).size());
  const auto places = rank <= kMaxRank ? AxisListArgument(t, bound[1], rank) : std::nullopt;
  return places ? WithNewAxes(t, bound[0], *places) : nullptr;
}

Lowering CopyWithDefault(const char* order) {
  return OnArray({"", "order"}, 1, [order](Tracer& t, const Refs& bound) {
    return CopyInOrder(t, bound[0], bound[0]->dtype(), TextArgument(bound[1], order));
  });
}

}  // namespace

bool IsInCOrder(const Value& array) {
  return array.Is(Form::kPending) ? PacesFall(array) : array.layout == Layout::kC;
}

Id ContiguityFlag(Tracer& t, const Value& array, Layout layout) {
  const Ids dense = ContiguousStrides(t, array.shape(), array.dtype(), layout);
  Id flag = t.Bool(true);
  for (int axis = 0; axis < array.rank(); ++axis) {
    flag = t.And(flag,
                 t.Or(t.Eq(array.extent(axis), t.Int(1)), t.Eq(array.stride(axis), dense[axis])));
  }
  return t.Or(flag, t.Eq(SizeOf(t, array.shape()), t.Int(0)));
}

bool HasPlainPaces(const Value& array) {
  const std::vector<int> paces = PacesOf(array);
  for (int axis = 0; axis < std::ssize(paces); ++axis) {
    if (paces[axis] == 0 && array.extents[axis] != 1) return false;
  }
  return !paces.empty();
}

Ref DenseView(Tracer& t, const Value& array, const Ids& shape) {
  return MakeView(t, array, array.parts[kData], shape,
                  ContiguousStrides(t, shape, array.dtype(), Layout::kC));
}

Ref CopyInOrder(Tracer& t, const Ref& array, Kind dtype, const std::string& order) {
  if (dtype == kOtherKind) return nullptr;
  if (order == "K" ? HasPlainPaces(*array) : order == "C" && array->rank() == 1)
    return dtype == array->dtype() ? PendingCopy(t, array) : CastTo(t, array, dtype);
  if (order != "C" && order != "F") return nullptr;
  Ref copy =
      NewArray(t, dtype, array->shape(), order == "C" ? Layout::kC : Layout::kFortran, false);
  Initialise(t, copy, array);
  return copy;
}

void AddArrayReshaping(LoweringTable& table) {
  table["numpy.reshape"] = OnArray(
      {"", ""}, 2, [](Tracer& t, const Refs& bound) { return Reshaped(t, bound[0], bound[1]); });
  table[".reshape"] = ReshapeMethod;
  table["numpy.ravel"] = table[".ravel"] = OnArray({""}, 1, Raveled);
  table[".flatten"] = OnArray({""}, 1, Flattened);
  table["numpy.expand_dims"] = OnArray({"", "axis"}, 2, ExpandDims);
  table["numpy.ascontiguousarray"] = OnArray({"", "dtype"}, 1, AsContiguous);
  table["numpy.atleast_1d"] = OnArray({""}, 1, [](Tracer&, const Refs& bound) { return bound[0]; });
  table["numpy.atleast_2d"] = OnArray({""}, 1, [](Tracer& t, const Refs& bound) {
    return bound[0]->rank() == 1 ? WithNewAxes(t, bound[0], {0}) : bound[0];
  });
  table["numpy.copy"] = CopyWithDefault("K");
  table[".copy"] = CopyWithDefault("C");
}

}  // namespace seamjit::exec::specialize
