#include "exec/specialize/arrays/array_access.h"

#include <algorithm>

#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_selection.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"

namespace seamjit::exec::specialize {
namespace {

bool IsNone(const Ref& value) { return value->IsScalar(Only(kNoneKind)); }
bool IsEllipsis(const Ref& value) { return value->literal == Py_Ellipsis; }
bool IsInteger(const Ref& value) {
  return value->Is(Form::kScalar) && (value->kinds & kIntegers & ~kBools) != 0;
}
bool IsPlainSlice(const Ref& value) {
  return value->Is(Form::kSlice) && std::ranges::all_of(value->items, [](const Ref& bound) {
           return IsNone(bound) || IsInteger(bound);
         });
}

struct Sliced {
  Id start;
  Id length;
  Id step;
};

Sliced ApplySlice(Tracer& t, const Value& slice, Id extent) {
  constexpr int64_t kMaxStep = int64_t{1} << 31;
  if (IsNone(slice.items[0]) && IsNone(slice.items[1]) && IsNone(slice.items[2]))
    return {t.Int(0), extent, t.Int(1)};
  const Id step = IsNone(slice.items[2]) ? t.Int(1) : ToIndex(t, slice.items[2], true);
  t.Guard(
      t.And(t.IsNonZero(step), t.And(t.Lt(t.Int(-kMaxStep), step), t.Lt(step, t.Int(kMaxStep)))),
      Reason::kDomain);
  const Id descends = t.Lt(step, t.Int(0));
  const Id least = t.Select(descends, t.Int(-1), t.Int(0));
  const Id most = t.Add(extent, least);
  const auto bound = [&](const Ref& given, Id absent) {
    if (IsNone(given)) return absent;
    const Id index = ToIndex(t, given, true);
    return t.Select(t.Lt(index, t.Int(0)), t.Max(t.Add(index, extent), least), t.Min(index, most));
  };
  const Id start = bound(slice.items[0], t.Select(descends, most, least));
  const Id stop = bound(slice.items[1], t.Select(descends, least, most));
  Id distance = t.Select(descends, t.Sub(start, stop), t.Sub(stop, start));
  if (distance != extent) distance = t.Max(distance, t.Int(0));
  const Id stride = t.Max(t.Select(descends, t.Sub(t.Int(0), step), step), t.Int(1));
  const Id length = t.Arithmetic(Opcode::kIntDiv, t.Add(distance, t.Sub(stride, t.Int(1))), stride);
  // As in NumPy, an empty slice starts at 0 with a step of 1.
  const Id is_empty = t.Eq(length, t.Int(0));
  return {t.Select(is_empty, t.Int(0), start), length, t.Select(is_empty, t.Int(1), step)};
}

// Where a basic index leads: to an element if the shape is empty.
struct Selection {
  Id data = kNone;
  Axes axes;
};

std::optional<Selection> Select(Tracer& t, const Value& array, const Ref& index) {
  Refs items = index->Is(Form::kTuple) ? index->items : Refs{index};
  const auto count = [&](bool (*test)(const Ref&)) { return std::ranges::count_if(items, test); };
  const auto axes = count(IsInteger) + count(IsPlainSlice);
  const auto rank = array.rank() - count(IsInteger) + count(IsNone);
  if (axes + count(IsNone) + count(IsEllipsis) != std::ssize(items) || axes > array.rank() ||
      count(IsEllipsis) > (rank == 0 ? 0 : 1) || rank > kMaxRank) {
    return std::nullopt;
  }
  t.spec.has_numeric_work = true;
  Selection selection{array.parts[kData], {}};
  const Axes own = AxesOf(array);
  int axis = 0;
  const auto keep_axes = [&](int64_t kept) {
    for (; kept > 0; --kept, ++axis) selection.axes.push_back(own[axis]);
  };
  for (const Ref& item : items) {
    if (IsNone(item)) {
      selection.axes.push_back({t.Int(1), t.Int(0), 0});
    } else if (IsEllipsis(item)) {
      keep_axes(array.rank() - axes);
    } else {
      Id start = kNone;
      if (IsInteger(item)) {
        start = CheckIndex(t, ToIndex(t, item, false), array.extent(axis));
      } else {
        const Sliced sliced = ApplySlice(t, *item, array.extent(axis));
        selection.axes.push_back(
            {sliced.length, t.Mul(array.stride(axis), sliced.step), own[axis].pace});
        start = sliced.start;
      }
      selection.data = t.Offset(selection.data, t.Mul(start, array.stride(axis++)));
    }
  }
  keep_axes(array.rank() - axis);
  return selection;
}

}  // namespace

Ref Row(Tracer& t, const Value& array, Id index) {
  t.spec.has_numeric_work = true;
  const Id data = t.Offset(array.parts[kData], t.Mul(index, array.stride(0)));
  if (array.rank() == 1) return LoadElement(t, array, data);
  const Axes axes = AxesOf(array);
  return MakeView(t, array, data, Axes(axes.begin() + 1, axes.end()));
}

Id SizeOf(Tracer& t, const Ids& shape) {
  Id size = t.Int(1);
  for (const Id extent : shape) size = t.Mul(size, extent);
  return size;
}

Ref BasicView(Tracer& t, const Value& array, const Ref& index) {
  const std::optional<Selection> selection = Select(t, array, index);
  return selection ? MakeView(t, array, selection->data, selection->axes) : nullptr;
}

Ref ArrayItem(Tracer& t) {
  const Ref array = Evaluate(t, t.state.operands[0]);
  if (HasArrayIndex(t.state.operands[1])) return ItemsAt(t, array, Ref(t.state.operands[1]));
  const std::optional<Selection> selection = Select(t, *array, t.state.operands[1]);
  if (!selection) return nullptr;
  if (selection->axes.empty()) return LoadElement(t, *array, selection->data);
  return MakeView(t, *array, selection->data, selection->axes);
}

Ref SetArrayItem(Tracer& t) {
  const Ref array = Evaluate(t, t.state.operands[0]);
  if (!array->writable) return nullptr;
  if (HasArrayIndex(t.state.operands[1]))
    return SetItemsAt(t, array, Ref(t.state.operands[1]), Ref(t.state.operands[2]));
  const std::optional<Selection> selection = Select(t, *array, t.state.operands[1]);
  if (!selection) return nullptr;
  if (!selection->axes.empty()) {
    const Ref target = MakeView(t, *array, selection->data, selection->axes);
    return Assign(t, target, Ref(t.state.operands[2])) ? Dead() : nullptr;
  }
  return AssignElement(t, *array, selection->data, Ref(t.state.operands[2])) ? Dead() : nullptr;
}

}  // namespace seamjit::exec::specialize
