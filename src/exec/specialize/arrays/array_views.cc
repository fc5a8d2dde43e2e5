#include "exec/specialize/arrays/array_views.h"

#include <numeric>

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

std::vector<int> AxesInOrder(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// The view whose axes are those of `given` that `order` lists.
Ref Permuted(Tracer& t, const Ref& given, const std::vector<int>& order) {
  const Ref array = Evaluate(t, given);
  const Axes own = AxesOf(*array);
  Axes axes;
  for (const int axis : order) axes.push_back(own[axis]);
  return MakeView(t, *array, array->parts[kData], axes);
}

Ref Transposed(Tracer& t, const Ref& array, const Ref& axes) {
  if (IsAbsentOrNone(axes)) {
    std::vector<int> order = AxesInOrder(array->rank());
    std::ranges::reverse(order);
    return Permuted(t, array, order);
  }
  const auto order = AxisListArgument(t, axes, array->rank());
  return order && std::ssize(*order) == array->rank() ? Permuted(t, array, *order) : nullptr;
}

Ref TransposeMethod(Tracer& t, const Arguments& arguments) {
  const Refs& values = arguments.values;
  if (!arguments.ArePositional(1, 1 + kMaxRank) || !values[0]->IsArray()) return nullptr;
  if (values.size() <= 2) return Transposed(t, values[0], values.size() == 2 ? values[1] : nullptr);
  return Transposed(t, values[0], MakeGroup(Form::kTuple, {values.begin() + 1, values.end()}));
}

Ref Swapped(Tracer& t, const Ref& array, int first, int second) {
  std::vector<int> order = AxesInOrder(array->rank());
  std::swap(order[first], order[second]);
  return Permuted(t, array, order);
}

Ref SwapAxes(Tracer& t, const Refs& bound) {
  const auto first = AxisArgument(t, bound[1], bound[0]->rank());
  const auto second = AxisArgument(t, bound[2], bound[0]->rank());
  return first && second ? Swapped(t, bound[0], *first, *second) : nullptr;
}

Ref MoveAxis(Tracer& t, const Refs& bound) {
  const int rank = bound[0]->rank();
  const auto sources = AxisListArgument(t, bound[1], rank);
  const auto places = AxisListArgument(t, bound[2], rank);
  if (!sources || !places || sources->size() != places->size()) return nullptr;
  std::vector<int> order(rank, kNone);
  for (size_t i = 0; i < sources->size(); ++i) order[(*places)[i]] = (*sources)[i];
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(*sources, axis) == 0) *std::ranges::find(order, kNone) = axis;
  }
  return Permuted(t, bound[0], order);
}

Ref Squeeze(Tracer& t, const Refs& bound) {
  const Ref& array = bound[0];
  std::vector<int> kept = AxesInOrder(array->rank());
  if (IsAbsentOrNone(bound[1])) {
    std::erase_if(kept, [&](int axis) { return array->extents[axis] == 1; });
    for (const int axis : kept) t.Guard(t.Ne(array->extent(axis), t.Int(1)), Reason::kShape);
  } else {
    const auto dropped = AxisListArgument(t, bound[1], array->rank());
    if (!dropped || bound[1]->Is(Form::kList)) return nullptr;
    for (const int axis : *dropped) {
      t.Guard(t.Eq(array->extent(axis), t.Int(1)), Reason::kShape);
      std::erase(kept, axis);
    }
  }
  if (kept.empty()) return nullptr;
  return std::ssize(kept) == array->rank() ? Resolved(t, array) : Permuted(t, array, kept);
}

Ref AsReadOnly(const Ref& view) {
  Value locked = *view;
  locked.writable = false;
  locked.read_only = true;
  return Make(std::move(locked));
}

Ref BroadcastTo(Tracer& t, const Refs& bound) {
  const auto shape = ShapeArgument(t, bound[1]);
  if (!shape || std::ssize(*shape) < bound[0]->rank()) return nullptr;
  CheckedSize(t, *shape);
  const Ref array = Evaluate(t, bound[0]);
  Axes axes = AxesOf(*array);
  axes.insert(axes.begin(), shape->size() - axes.size(), {t.Int(1), t.Int(0), 0});
  for (size_t i = 0; i < axes.size(); ++i) {
    if (t.KnownInt(axes[i].extent) == 1) {
      axes[i] = {(*shape)[i], t.Int(0), 0};
    } else {
      t.Guard(t.Eq(axes[i].extent, (*shape)[i]), Reason::kShape);
    }
  }
  return AsReadOnly(MakeView(t, *array, array->parts[kData], axes));
}

Ref Flipped(Tracer& t, const Ref& given, const std::vector<int>& flipped) {
  const Ref array = Evaluate(t, given);
  Axes axes = AxesOf(*array);
  Id data = array->parts[kData];
  for (const int index : flipped) {
    Axis& axis = axes[index];
    data = t.Offset(data, t.Mul(t.Max(t.Sub(axis.extent, t.Int(1)), t.Int(0)), axis.stride));
    axis.stride = t.Sub(t.Int(0), axis.stride);
  }
  return MakeView(t, *array, data, axes);
}

Ref Flip(Tracer& t, const Refs& bound) {
  const int rank = bound[0]->rank();
  const auto axes =
      IsAbsentOrNone(bound[1]) ? AxesInOrder(rank) : AxisListArgument(t, bound[1], rank);
  return axes ? Flipped(t, bound[0], *axes) : nullptr;
}

Lowering FlipAlong(int axis) {
  return OnArray({"m"}, 1, [axis](Tracer& t, const Refs& bound) {
    return axis < bound[0]->rank() ? Flipped(t, bound[0], {axis}) : nullptr;
  });
}

Ref DiagonalOf(Tracer& t, const Refs& bound) {
  const Id offset = bound[0]->rank() == 2 ? OffsetArgument(t, bound[1]) : kNone;
  return offset != kNone ? AsReadOnly(Diagonal(t, *Evaluate(t, bound[0]), offset)) : nullptr;
}

Ref Diag(Tracer& t, const Refs& bound) {
  if (bound[0]->rank() != 1) return DiagonalOf(t, bound);
  const Id offset = OffsetArgument(t, bound[1]);
  if (offset == kNone) return nullptr;
  const Id order = t.Add(bound[0]->extent(0), t.Max(offset, t.Sub(t.Int(0), offset)));
  Ref matrix = NewArray(t, bound[0]->dtype(), {order, order}, Layout::kC, true);
  Initialise(t, Diagonal(t, *matrix, offset), bound[0]);
  return matrix;
}

Ref Trace(Tracer& t, const Refs& bound) {
  Kind dtype = bound[0]->dtype();
  const Ref diagonal = In(dtype, kComplexes) ? nullptr : DiagonalOf(t, bound);
  if (!diagonal) return nullptr;
  if (In(dtype, kIntegers)) dtype = In(dtype, kUnsigned) ? kUint64 : kInt64;
  return Reduce(t, "add", Must(CastTo(t, diagonal, dtype)), 1, false);
}

Ref FillWithScalar(Tracer& t, const Ref& target, const Ref& value) {
  const bool is_done = target->writable && value->IsScalar(kNumbers) && Assign(t, target, value);
  return is_done ? FromLiteral(t, Py_None) : nullptr;
}

Ref FillDiagonal(Tracer& t, const Refs& bound) {
  if (bound[0]->rank() != 2) return nullptr;
  return FillWithScalar(t, Diagonal(t, *Evaluate(t, bound[0]), t.Int(0)), bound[1]);
}

Ref ShapeTuple(Tracer& t, const Value& array) {
  Refs items;
  for (const Id extent : array.shape()) items.push_back(MakeScalar(t, kInt, extent));
  return MakeGroup(Form::kTuple, items);
}

// Only for arrays that are objects: where any other lies is the compiler's own business.
Ref MayShareMemory(Tracer& t, const Arguments& arguments) {
  const auto is_object = [](const Ref& value) { return value->Is(Form::kArray) && value->boxed; };
  if (!arguments.ArePositional(2, 2) || !std::ranges::all_of(arguments.values, is_object))
    return nullptr;
  t.spec.has_numeric_work = true;
  Id overlaps = t.Bool(true);
  Ids begins;
  Ids ends;
  for (const Ref& array : arguments.values) {
    Id begin = t.AddressOf(array->parts[kData]);
    Id end = t.Add(begin, t.Int(ItemSize(*array)));
    for (int axis = 0; axis < array->rank(); ++axis) {
      const Id reach = t.Mul(t.Sub(array->extent(axis), t.Int(1)), array->stride(axis));
      begin = t.Add(begin, t.Min(reach, t.Int(0)));
      end = t.Add(end, t.Max(reach, t.Int(0)));
      overlaps = t.And(overlaps, t.IsNonZero(array->extent(axis)));
    }
    begins.push_back(begin);
    ends.push_back(end);
  }
  overlaps = t.And(overlaps, t.Lt(begins[0], ends[1]));
  return MakeScalar(t, kBool, t.And(overlaps, t.Lt(begins[1], ends[0])));
}

}  // namespace

Ref Segment(Tracer& t, const Value& array, int axis, Id start, Id length) {
  Axes axes = AxesOf(array);
  axes[axis].extent = length;
  return MakeView(t, array, t.Offset(array.parts[kData], t.Mul(start, array.stride(axis))), axes);
}

Ref Diagonal(Tracer& t, const Value& matrix, Id offset) {
  const Id zero = t.Int(0);
  const Id row = t.Max(t.Sub(zero, offset), zero);
  const Id column = t.Max(offset, zero);
  const Id length =
      t.Max(t.Min(t.Sub(matrix.extent(0), row), t.Sub(matrix.extent(1), column)), zero);
  const Id is_empty = t.Eq(length, zero);
  const Id data =
      ElementAddress(t, matrix, {t.Select(is_empty, zero, row), t.Select(is_empty, zero, column)});
  return MakeView(t, matrix, data, {length}, {t.Add(matrix.stride(0), matrix.stride(1))});
}

Ref ArrayAttribute(Tracer& t, const Ref& array, const std::string& name) {
  const int rank = array->rank();
  if (name == "shape") return ShapeTuple(t, *array);
  if (name == "size") return MakeScalar(t, kInt, SizeOf(t, array->shape()));
  if (name == "ndim") return FromLiteral(t, py::int_(rank).ptr());
  if (name == "itemsize") return FromLiteral(t, py::int_(InfoOf(array->dtype()).size).ptr());
  if (name == "dtype") return FromLiteral(t, DtypeObject(array->dtype()));
  if (name == "T") return Transposed(t, array, nullptr);
  if (name == "mT" && rank >= 2) return Swapped(t, array, rank - 2, rank - 1);
  if ((name == "real" || name == "imag") && In(array->dtype(), kComplexes))
    return ComplexHalf(t, *Evaluate(t, array), name == "real" ? 0 : 1);
  if (name == "real") return array;
  const py::object member =
      py::getattr(reinterpret_cast<PyObject*>(&PyArray_Type), name.c_str(), py::none());
  if (!Py_IS_TYPE(member.ptr(), &PyMethodDescr_Type)) return nullptr;
  return MakeGroup(Form::kMethod, {array}, Intern(t, name));
}

void AddArrayViews(LoweringTable& table) {
  for (const std::string name : {"shape", "size", "ndim", "real", "imag"}) {
    table["numpy." + name] = OnArray({""}, 1, [name](Tracer& t, const Refs& bound) {
      return ArrayAttribute(t, bound[0], name);
    });
  }
  table["numpy.transpose"] = OnArray({"", "axes"}, 1, [](Tracer& t, const Refs& bound) {
    return Transposed(t, bound[0], bound[1]);
  });
  table[".transpose"] = TransposeMethod;
  table["numpy.swapaxes"] = OnArray({"", "axis1", "axis2"}, 3, SwapAxes);
  table[".swapaxes"] = OnArray({"", "", ""}, 3, SwapAxes);
  table["numpy.moveaxis"] = OnArray({"", "source", "destination"}, 3, MoveAxis);
  table["numpy.squeeze"] = table[".squeeze"] = OnArray({"", "axis"}, 1, Squeeze);
  table["numpy.broadcast_to"] = OnArray({"", "shape"}, 2, BroadcastTo);
  table["numpy.may_share_memory"] = MayShareMemory;
  table["numpy.flip"] = OnArray({"", "axis"}, 1, Flip);
  table["numpy.flipud"] = FlipAlong(0);
  table["numpy.fliplr"] = FlipAlong(1);
  table["numpy.diagonal"] = table[".diagonal"] = OnArray({"", "offset"}, 1, DiagonalOf);
  table["numpy.diag"] = OnArray({"", "k"}, 1, Diag);
  table["numpy.trace"] = table[".trace"] = OnArray({"", "offset"}, 1, Trace);
  table["numpy.fill_diagonal"] = OnArray({"", "val"}, 2, FillDiagonal);
  table[".fill"] = OnArray({"", ""}, 2, [](Tracer& t, const Refs& bound) {
    return FillWithScalar(t, Evaluate(t, bound[0]), bound[1]);
  });
}

}  // namespace seamjit::exec::specialize
