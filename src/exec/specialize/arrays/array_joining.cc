#include "exec/specialize/arrays/array_joining.h"

#include <numeric>

#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_reshaping.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/arrays/shape_arguments.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

bool IsJoinable(const Ref& value) {
  return value->IsArray() || value->IsScalar(kNumbers & ~Only(kWideInt));
}

// Promotes from left to right, with no weak scalars. kOtherKind if their kinds could change it.
Kind JoinedDtype(const Refs& values) {
  Kinds possible = Only(kNpBool);
  for (const Ref& value : values) {
    Kinds next = 0;
    for (const Kind so_far : Members(possible)) {
      for (const Kind kind : Members(value->kinds))
        next |= Only(Promote(so_far, NumPyKindOf(kind)));
    }
    possible = next;
  }
  return IsSingle(possible) ? FirstOf(possible) : kOtherKind;
}

// Writes a scalar, or an array that lies along `axes`, at an address in a new array.
void PlaceAt(Tracer& t, const Value& whole, Id address, const Axes& axes, const Ref& part) {
  if (part->IsArray()) return Initialise(t, MakeView(t, whole, address, axes), part);
  StoreElement(t, whole, address, *Must(CastScalar(t, part, whole.dtype())));
}

// Takes sequences apart level by level, down to their arrays or scalars. Empty if they are ragged.
Refs Unnest(Tracer& t, const Ref& nested, Ids& shape) {
  Refs level = {nested};
  while (const auto first = SequenceArgument(level[0])) {
    Refs next;
    for (const Ref& value : level) {
      const auto items = SequenceArgument(value);
      if (!items || items->empty() || items->size() != first->size()) return {};
      next.insert(next.end(), items->begin(), items->end());
    }
    shape.push_back(t.Int(std::ssize(*first)));
    level = std::move(next);
  }
  return level;
}

Ref FromNested(Tracer& t, const Ref& nested, const Ref& dtype_argument) {
  Ids shape;
  const Refs leaves = Unnest(t, nested, shape);
  const auto is_alike = [&](const Ref& leaf) {
    return IsJoinable(leaf) && leaf->rank() == leaves[0]->rank();
  };
  if (shape.empty() || leaves.empty() || !std::ranges::all_of(leaves, is_alike)) return nullptr;
  const Kind dtype = DtypeArgument(dtype_argument, JoinedDtype(leaves));
  const auto depth = std::ssize(shape);
  if (dtype == kOtherKind || depth + leaves[0]->rank() > kMaxRank) return nullptr;
  for (int axis = 0; axis < leaves[0]->rank(); ++axis) {
    shape.push_back(leaves[0]->extent(axis));
    for (const Ref& leaf : leaves) t.Guard(t.Eq(leaf->extent(axis), shape.back()), Reason::kShape);
  }
  Ref array = NewArray(t, dtype, shape, Layout::kC, false);
  const Axes axes = AxesOf(*array);
  for (int64_t i = 0; i < std::ssize(leaves); ++i) {
    const Id address = t.Offset(array->parts[kData], t.Mul(t.Int(i), axes[depth - 1].stride));
    PlaceAt(t, *array, address, {axes.begin() + depth, axes.end()}, leaves[i]);
  }
  return array;
}

Lowering ToArray(bool always_copies) {
  return [always_copies](Tracer& t, const Arguments& arguments) -> Ref {
    const auto bound = arguments.Bind({"", "dtype"}, 1);
    if (!bound) return nullptr;
    const Ref& source = bound->front();
    if (!source->IsArray()) return FromNested(t, source, bound->back());
    const Kind dtype = DtypeArgument(bound->back(), source->dtype());
    return dtype == source->dtype() && !always_copies ? source : CopyInOrder(t, source, dtype, "K");
  };
}

// An operand of a concatenation, which may have fewer axes than the result.
struct JoinedPart {
  Ref value;
  std::vector<int> own_axes;  // For each of the result's, with kNone for a new one of length 1.

  [[nodiscard]] Id Extent(Tracer& t, int axis) const {
    return own_axes[axis] == kNone ? t.Int(1) : value->extent(own_axes[axis]);
  }
  [[nodiscard]] bool IsLong(int axis) const {
    return own_axes[axis] != kNone && value->extents[own_axes[axis]] != 1;
  }
  [[nodiscard]] int Pace(int axis) const { return PacesOf(*value)[own_axes[axis]]; }
};

// An axis moves ahead of another only if it is the slower in every part that has both.
std::vector<int> JoinedPaces(const std::vector<JoinedPart>& parts, int rank) {
  std::vector<int> slowest_first(rank);
  std::iota(slowest_first.begin(), slowest_first.end(), 0);
  for (int axis = 1; axis < rank; ++axis) {
    int place = axis;
    for (int earlier = axis - 1; earlier >= 0; --earlier) {
      const int other = slowest_first[earlier];
      std::optional<bool> is_slower;
      for (const JoinedPart& part : parts) {
        if (part.IsLong(axis) && part.IsLong(other))
          is_slower = is_slower.value_or(true) && part.Pace(axis) > part.Pace(other);
      }
      if (is_slower == false) break;
      if (is_slower) place = earlier;
    }
    const auto moved = slowest_first.begin() + axis;
    std::rotate(slowest_first.begin() + place, moved, moved + 1);
  }
  std::vector<int> paces(rank);
  for (int i = 0; i < rank; ++i) paces[slowest_first[i]] = rank - i;
  return paces;
}

// How one of NumPy's functions lines its operands up.
struct Joint {
  int rank;
  int axis;
  int new_axis = kNone;  // Where an operand that has too few axes gets its new ones.
};

Ref Concatenate(Tracer& t, Refs values, const Joint& joint) {
  std::vector<JoinedPart> parts;
  for (const Ref& value : values) {
    const int missing = joint.rank - value->rank();
    if (missing < 0 || (missing > 0 && joint.new_axis == kNone)) return nullptr;
    if (value->IsArray() && PacesOf(*value).empty()) return nullptr;
    std::vector<int> own(value->rank());
    std::iota(own.begin(), own.end(), 0);
    own.insert(own.begin() + std::clamp(joint.new_axis, 0, value->rank()), missing, kNone);
    parts.push_back({value, own});
  }
  // NumPy promotes them all at once: integers do not widen each other before they meet a float.
  std::ranges::stable_partition(values, [](const Ref& v) { return !Within(v->kinds, kIntegers); });
  const Kind dtype = JoinedDtype(values);
  if (dtype == kOtherKind || joint.rank > kMaxRank) return nullptr;
  Ids shape;
  for (int axis = 0; axis < joint.rank; ++axis) {
    Id extent = axis == joint.axis ? t.Int(0) : parts[0].Extent(t, axis);
    for (const JoinedPart& part : parts) {
      if (axis == joint.axis) {
        extent = t.Add(extent, part.Extent(t, axis));
      } else {
        t.Guard(t.Eq(extent, part.Extent(t, axis)), Reason::kShape);
      }
    }
    shape.push_back(extent);
  }
  Ref array = NewArray(t, dtype, shape, JoinedPaces(parts, joint.rank), false);
  Id address = array->parts[kData];
  for (const JoinedPart& part : parts) {
    Axes axes;
    for (int axis = 0; axis < joint.rank; ++axis) {
      if (part.own_axes[axis] == kNone) continue;
      axes.push_back(AxesOf(*array)[axis]);
      axes.back().extent = part.Extent(t, axis);
    }
    PlaceAt(t, *array, address, axes, part.value);
    address = t.Offset(address, t.Mul(part.Extent(t, joint.axis), array->stride(joint.axis)));
  }
  return array;
}

// `joint_for` gets the operands' one rank, or the highest if they differ, and the `axis` argument.
Lowering Joining(bool takes_axis,
                 std::function<std::optional<Joint>(Tracer&, int, const Ref&)> joint_for) {
  return
      [takes_axis, joint_for = std::move(joint_for)](Tracer& t, const Arguments& arguments) -> Ref {
        const auto bound = arguments.Bind({"", "axis"}, 1);
        const auto values = bound ? SequenceArgument(bound->front()) : std::nullopt;
        if (!values || values->empty() || !std::ranges::all_of(*values, IsJoinable)) return nullptr;
        const auto [lowest, highest] = std::ranges::minmax(*values, {}, &Value::rank);
        if (takes_axis ? lowest->rank() != highest->rank() : bound->back() != nullptr)
          return nullptr;
        const std::optional<Joint> joint = joint_for(t, highest->rank(), bound->back());
        return joint ? Concatenate(t, *values, *joint) : nullptr;
      };
}

Ref AppendToVector(Tracer& t, const Refs& bound) {
  if (bound[0]->rank() != 1 || !IsJoinable(bound[1])) return nullptr;
  return Concatenate(t, bound, {.rank = 1, .axis = 0, .new_axis = 0});
}

}  // namespace

void AddArrayJoining(LoweringTable& table) {
  using MaybeJoint = std::optional<Joint>;
  table["numpy.array"] = ToArray(true);
  table["numpy.asarray"] = table["numpy.asanyarray"] = ToArray(false);
  table["numpy.concatenate"] = Joining(true, [](Tracer& t, int rank, const Ref& argument) {
    const auto axis = AxisArgument(t, argument, rank);
    return axis ? MaybeJoint({rank, *axis}) : std::nullopt;
  });
  table["numpy.stack"] = Joining(true, [](Tracer& t, int rank, const Ref& argument) {
    const auto axis = AxisArgument(t, argument, rank + 1);
    return axis ? MaybeJoint({rank + 1, *axis, *axis}) : std::nullopt;
  });
  table["numpy.vstack"] = Joining(false, [](Tracer&, int rank, const Ref&) {
    return rank <= 2 ? Joint{2, 0, 0} : Joint{rank, 0};
  });
  table["numpy.hstack"] = Joining(false, [](Tracer&, int rank, const Ref&) {
    return rank <= 1 ? Joint{1, 0, 0} : Joint{rank, 1};
  });
  table["numpy.column_stack"] = Joining(false, [](Tracer&, int rank, const Ref&) {
    return rank <= 2 ? Joint{2, 1, 1} : Joint{rank, 1};
  });
  table["numpy.append"] = OnArray({"arr", "values"}, 2, AppendToVector);
}

}  // namespace seamjit::exec::specialize
