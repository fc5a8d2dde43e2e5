#include "exec/specialize/objects/sequences.h"

#include <algorithm>

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/records.h"
#include "exec/specialize/arrays/short_vectors.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/buffer_ops.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/iterators.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/strings.h"
#include "interp/layout/container_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

Ref SliceOfTuple(const Value& tuple, const Value& slice) {
  const auto is_fixed = [](const Ref& bound) {
    return bound->literal != nullptr && bound->IsScalar(Only(kInt) | Only(kNoneKind));
  };
  if (!std::ranges::all_of(slice.items, is_fixed) || slice.items[2]->bits == 0) return nullptr;
  const auto bounds = py::reinterpret_steal<py::slice>(
      PySlice_New(slice.items[0]->literal, slice.items[1]->literal, slice.items[2]->literal));
  py::ssize_t start = 0;
  py::ssize_t stop = 0;
  py::ssize_t step = 0;
  py::ssize_t length = 0;
  if (!bounds.compute(std::ssize(tuple.items), &start, &stop, &step, &length))
    throw py::error_already_set();
  // A whole slice is the tuple itself, and an empty one is the empty tuple.
  if (length == 0 || length == std::ssize(tuple.items)) return nullptr;
  Refs items;
  for (py::ssize_t i = 0; i < length; ++i) items.push_back(tuple.items[start + (i * step)]);
  return MakeGroup(Form::kTuple, items);
}

}  // namespace

Ref AsSequenceObject(Tracer& t, const Ref& value) {
  if (!value->Is(Form::kConstant) || !IsSequenceType(Py_TYPE(value->constant))) return value;
  return MakeObject(t.Constant(value->constant),
                    reinterpret_cast<PyObject*>(Py_TYPE(value->constant)));
}

Id Length(Tracer& t, const Value& sequence) {
  if (sequence.IsArray() || sequence.Is(Form::kRecords)) return sequence.extent(0);
  if (sequence.Is(Form::kTuple)) return t.Int(std::ssize(sequence.items));
  if (IsString(sequence)) return StringLength(t, sequence);
  if (sequence.Is(Form::kRange)) return RangeLength(t, sequence);
  if (sequence.Is(Form::kConstant) &&
      (PyTuple_CheckExact(sequence.constant) || PyBytes_CheckExact(sequence.constant)))
    return t.Int(Py_SIZE(sequence.constant));
  const PyTypeObject* type = SequenceTypeOf(sequence);
  if (type == nullptr) return kNone;
  HeapParts parts;
  if (type == &PyList_Type) {
    parts = {kListShapes};
  } else if (type != &PyTuple_Type && type != &PyBytes_Type) {
    parts = {IsBufferType(type) ? "buffers" : "deques"};
  }
  return LoadPart(t, sequence.object(), sequence.object(), offsets::kSize, Type::kI64, "i64",
                  parts);
}

Id SequenceTruth(Tracer& t, const Value& sequence) {
  const Id length = sequence.IsArray() || sequence.Is(Form::kRecords) ? kNone : Length(t, sequence);
  return length == kNone ? kNone : t.IsNonZero(length);
}

Id CheckIndex(Tracer& t, Id index, Id length) {
  // Few indices that are not constants are ever negative.
  if (t.KnownInt(index) ? *t.KnownInt(index) < 0 : t.Failed(Reason::kBounds)) {
    index = t.Select(t.Lt(index, t.Int(0)), t.Add(index, length), index);
  }
  t.Guard(t.Below(index, length), Reason::kBounds);
  t.spec.has_numeric_work = true;
  return index;
}

Ref ItemInRange(Tracer& t, const Ref& sequence, Id index, const ValueType& seen) {
  if (sequence->Is(Form::kArray)) return Row(t, *sequence, index);
  if (IsString(*sequence)) return CharacterAt(t, sequence, index);
  if (sequence->Is(Form::kRecords)) return RecordAt(t, *sequence, index);
  if (sequence->Is(Form::kTuple)) return ChooseItem(t, sequence, index);
  if (sequence->Is(Form::kRange)) {
    return MakeScalar(
        t, kInt, t.Add(sequence->parts[kRangeStart], t.Mul(index, sequence->parts[kRangeStep])));
  }
  if (IsBufferType(SequenceTypeOf(*sequence))) return BufferItem(t, *sequence, index, seen);
  return LoadSequenceSlot(t, *sequence, index, seen);
}

Ref SequenceItem(Tracer& t, const Ref& subscripted, const Ref& index) {
  const Ref sequence = AsSequenceObject(t, subscripted);
  if (index->Is(Form::kSlice)) {
    Ref part = sequence->Is(Form::kTuple) ? SliceOfTuple(*sequence, *index) : nullptr;
    return part ? part : SliceOfSequence(t, sequence, *index);
  }
  const Id length = Length(t, *sequence);
  const Id position = length != kNone ? ToIndex(t, index, true) : kNone;
  if (position == kNone || t.KnownInt(length) == 0) return nullptr;
  if (sequence->Is(Form::kObject) && t.feedback().runs == 0) return nullptr;
  return UnboxResult(t, ItemInRange(t, sequence, CheckIndex(t, position, length), SeenResult(t)));
}

Ref Unpack(Tracer& t, const Ref& sequence, int64_t count) {
  if (sequence->Is(Form::kTuple)) return std::ssize(sequence->items) == count ? sequence : nullptr;
  const Id length = Length(t, *sequence);
  if (length == kNone || count > static_cast<int64_t>(kMaxTupleItems)) return nullptr;
  t.Guard(t.Eq(length, t.Int(count)), Reason::kShape);
  if (sequence->Is(Form::kPending) && HasScalarForm(t, sequence))
    return MakeGroup(Form::kTuple, ShortElements(t, sequence, count));
  const Ref ready = Evaluate(t, AsSequenceObject(t, sequence));
  std::vector<ValueType> seen = SeenResult(t).items;
  seen.resize(count);
  Refs items;
  for (int64_t i = 0; i < count; ++i) items.push_back(ItemInRange(t, ready, t.Int(i), seen[i]));
  return MakeGroup(Form::kTuple, items);
}

Ref Contains(Tracer& t, const Ref& item, const Ref& container) {
  // A NaN is found by its identity, which machine code does not keep.
  const auto is_plain = [&](const Ref& member) {
    return member->IsScalar(kNumbers) &&
           (item->IsScalar(kIntegers) || member->IsScalar(kIntegers) ||
            t.KnownFloat(member->parts[kReal]).value_or(NAN) == t.KnownFloat(member->parts[kReal]));
  };
  if (!container->Is(Form::kTuple) || !item->IsScalar(kNumbers) ||
      !std::ranges::all_of(container->items, is_plain)) {
    return nullptr;
  }
  Id found = t.Bool(false);
  for (const Ref& member : container->items) {
    const Ref equal = Compare(t, "==", member, item);
    if (!equal) return nullptr;
    found = t.Or(found, ScalarTruth(t, *equal));
  }
  return MakeScalar(t, kBool, found);
}

}  // namespace seamjit::exec::specialize
