#include "exec/specialize/arrays/records.h"

#include <algorithm>
#include <numeric>

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/numbers/times.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/record_dtype.h"
#include "interp/times.h"

namespace seamjit::exec::specialize {
namespace {

bool IsPosition(const Ref& index) { return index->IsScalar(kIntegers & ~kBools); }

// One record, or with an axis many, in `base`'s memory.
Ref RecordView(Tracer& t, const Value& base, Id data, const Axes& axes) {
  if (axes.empty() && TimeTypeOfDtype(base.constant)) return LoadTime(t, base, data);
  Value view{{.form = axes.empty() ? Form::kRecord : Form::kRecords,
              .constant = base.constant,
              .writable = base.writable,
              .read_only = base.read_only,
              .alias_set = base.alias_set,
              .alignment = base.alignment},
             {base.parts[kOwner], t.Bool(false), data}};
  for (const Axis& axis : axes) {
    view.parts.insert(view.parts.end(), {axis.extent, axis.stride});
    view.extents = {FixedExtent(t, axis.extent)};
    if (t.KnownInt(axis.stride) != ItemSize(view)) continue;
    view.layout = Layout::kC;
    view.unit_axis = 0;
  }
  return Make(std::move(view));
}

Ref SliceOfRecords(Tracer& t, const Value& records, const Ref& slice) {
  Value first_bytes = records;
  first_bytes.kinds = Only(kUint8);
  const Ref sliced = BasicView(t, first_bytes, slice);
  return sliced ? RecordView(t, records, sliced->parts[kData], AxesOf(*sliced)) : nullptr;
}

// Where a field's elements are. Of `memory`, only the owner and the facts about elements count.
struct FieldPlace {
  Value memory;
  Id data = kNone;
  Axes axes = {};

  [[nodiscard]] bool holds_numbers() const { return memory.kinds != 0; }
};

std::optional<FieldPlace> PlaceOfField(Tracer& t, const Value& records, PyObject* name) {
  const std::optional<Field> field = FindField(records.constant, name);
  if (!field || std::ranges::count(field->shape, 0) != 0) return std::nullopt;
  const int rank = records.rank() + static_cast<int>(field->shape.size());
  FieldPlace place{records, t.Offset(records.parts[kData], t.Int(field->offset))};
  Value& memory = place.memory;
  memory.alignment = std::gcd(AlignmentOf(records), static_cast<int>(field->offset));
  memory.constant = InternRecordDtype(reinterpret_cast<PyObject*>(field->element));
  if (const Kind kind = KindOfDtype(field->element); kind != kOtherKind && rank <= kMaxRank) {
    memory.kinds = Only(kind);
    if (memory.alignment >= PyDataType_ALIGNMENT(field->element)) memory.alignment = kFullAlignment;
  } else if (memory.constant == nullptr || rank > 1) {
    return std::nullopt;
  }
  place.axes = AxesOf(records);
  place.axes.resize(rank);
  int64_t stride = PyDataType_ELSIZE(field->element);
  for (int axis = rank - 1; axis >= 0; --axis) {
    place.axes[axis].pace = rank - axis;
    if (axis < records.rank()) continue;
    const int64_t extent = field->shape[axis - records.rank()];
    place.axes[axis].extent = t.Int(extent);
    place.axes[axis].stride = t.Int(stride);
    stride *= extent;
  }
  t.spec.has_numeric_work = true;
  return place;
}

Ref GetField(Tracer& t, const FieldPlace& place) {
  if (!place.holds_numbers()) return RecordView(t, place.memory, place.data, place.axes);
  if (place.axes.empty()) return LoadElement(t, place.memory, place.data);
  return MakeView(t, place.memory, place.data, place.axes);
}

Ref SetField(Tracer& t, const FieldPlace& place, const Ref& value) {
  if (!place.holds_numbers() && place.axes.empty() && TimeTypeOfDtype(place.memory.constant))
    return StoreTime(t, place.memory, place.data, value);
  if (!place.holds_numbers() || !place.memory.writable) return nullptr;
  if (place.axes.empty())
    return AssignElement(t, place.memory, place.data, value) ? Dead() : nullptr;
  if (place.memory.alignment < kFullAlignment) return nullptr;
  return Assign(t, GetField(t, place), value) ? Dead() : nullptr;
}

// Null unless the op names a field.
PyObject* FieldNamedBy(Tracer& t, const ir::Op& op, const Refs& operands) {
  if (op.code == Opcode::kPyGetItem || op.code == Opcode::kPySetItem) {
    const Value& key = *operands[1];
    return key.Is(Form::kConstant) && PyUnicode_CheckExact(key.constant) ? key.constant : nullptr;
  }
  PyObject* name = Intern(t, op.text);
  const Value& record = *operands[0];
  return record.Is(Form::kRecord) && IsFieldAttribute(record.constant, name) ? name : nullptr;
}

bool HoldsPackedArray(const Ref& value) {
  bool is_packed = false;
  Walk(value, [&](const Ref& part) {
    is_packed |= part->Is(Form::kArray) && part->alignment < kFullAlignment;
  });
  return is_packed;
}

}  // namespace

Ref AccessRecords(Tracer& t, const ir::Op& op) {
  const Refs operands = t.state.operands;
  const Value& records = *operands[0];
  if (PyObject* name = FieldNamedBy(t, op, operands)) {
    const std::optional<FieldPlace> place = PlaceOfField(t, records, name);
    if (!place) return nullptr;
    const bool sets = op.code == Opcode::kPySetItem || op.code == Opcode::kPySetAttr;
    return sets ? SetField(t, *place, operands.back()) : GetField(t, *place);
  }
  if (op.code == Opcode::kPySetItem && TimeTypeOfDtype(records.constant) &&
      IsPosition(operands[1])) {
    const Id index = CheckIndex(t, ToIndex(t, operands[1], false), records.extent(0));
    return StoreTime(t, records, ElementAddress(t, records, {index}), operands[2]);
  }
  if (op.code == Opcode::kPyGetAttr && records.Is(Form::kRecords) &&
      (op.text == "size" || op.text == "shape")) {
    const Ref length = MakeScalar(t, kInt, records.extent(0));
    return op.text == "size" ? length : MakeGroup(Form::kTuple, {length});
  }
  if (op.code != Opcode::kPyGetItem || !records.Is(Form::kRecords)) return nullptr;
  const Ref& index = operands[1];
  if (index->Is(Form::kSlice)) return SliceOfRecords(t, records, index);
  if (!IsPosition(index)) return nullptr;
  return RecordAt(t, records, CheckIndex(t, ToIndex(t, index, false), records.extent(0)));
}

Ref RecordAt(Tracer& t, const Value& records, Id index) {
  t.spec.has_numeric_work = true;
  return RecordView(t, records, ElementAddress(t, records, {index}), {});
}

bool NeedsAlignedOperands(const Tracer& t, Opcode code) {
  const Refs& operands = t.state.operands;
  if (std::ranges::none_of(operands, HoldsPackedArray)) return false;
  switch (code) {
    case Opcode::kIsBound:
    case Opcode::kKeep:
    case Opcode::kPyIter:
    case Opcode::kPyTuple:
    case Opcode::kPyUnpack:
    case Opcode::kTupleGet:
      return false;
    case Opcode::kPyGetItem:
    case Opcode::kPySetItem: {
      const Refs indices = operands[1]->Is(Form::kTuple) ? operands[1]->items : Refs{operands[1]};
      return !std::ranges::all_of(indices, IsPosition) ||
             (code == Opcode::kPySetItem && std::ssize(indices) != operands[0]->rank());
    }
    default:
      return true;
  }
}

}  // namespace seamjit::exec::specialize
