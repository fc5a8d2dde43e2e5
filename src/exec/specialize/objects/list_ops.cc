#include "exec/specialize/objects/list_ops.h"

#include <algorithm>

#include "exec/runtime/deques.h"
#include "exec/runtime/lists.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/buffer_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequence_comparison.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/layout/container_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

PyTypeObject* TypeOfAnySequence(const Value& value) {
  if (value.Is(Form::kConstant) && IsSequenceType(Py_TYPE(value.constant)))
    return Py_TYPE(value.constant);
  return IsPlainTuple(value) ? &PyTuple_Type : SequenceTypeOf(value);
}

// Start, stop and step, as PySlice_Unpack gives them. Empty unless they are integers or None.
Ids UnpackedSlice(Tracer& t, const Value& slice) {
  const auto bound = [&](size_t i, Id absent) {
    return IsAbsentOrNone(slice.items[i]) ? absent : ToIndex(t, slice.items[i], true);
  };
  const Id step = bound(2, t.Int(1));
  if (step == kNone) return {};
  t.Guard(t.And(t.IsNonZero(step), t.Ne(step, t.Int(INT64_MIN))), Reason::kDomain);
  const Id descends = t.Lt(step, t.Int(0));
  const Id start = bound(0, t.Select(descends, t.Int(INT64_MAX), t.Int(0)));
  const Id stop = bound(1, t.Select(descends, t.Int(INT64_MIN), t.Int(INT64_MAX)));
  return start == kNone || stop == kNone ? Ids{} : Ids{start, stop, step};
}

Ref AssignToSlice(Tracer& t, const Value& list, const Value& slice, const Ref& items) {
  const PyTypeObject* source = TypeOfAnySequence(*items);
  if (!list.IsExactly(PyList_Type) || (source != &PyList_Type && source != &PyTuple_Type)) {
    return nullptr;
  }
  const Ids bounds = UnpackedSlice(t, slice);
  if (bounds.empty()) return nullptr;
  return ChangeHeap(t, SEAMJIT_NATIVE(ListAssignSlice),
                    {list.object(), bounds[0], bounds[1], bounds[2], Box(t, items)}, {"lists"},
                    true);
}

Ref ExtendList(Tracer& t, const Refs& values) {
  if (!IsPlainIterable(*values[1])) return nullptr;
  return ChangeHeap(t, SEAMJIT_NATIVE(ListExtend), {values[0]->object(), Box(t, values[1])},
                    {"lists"}, false);
}

Ref PopFromList(Tracer& t, const Refs& values) {
  const Id position = values.size() == 2 ? ToIndex(t, values[1], true) : t.Int(-1);
  if (position == kNone || t.feedback().runs == 0) return nullptr;
  const Id index = CheckIndex(t, position, Length(t, *values[0]));
  Ref item = LoadSequenceSlot(t, *values[0], index, SeenResult(t));
  ChangeHeap(t, SEAMJIT_NATIVE(ListRemoveAt), {values[0]->object(), index}, {"lists"}, false);
  return item;
}

Ref InsertIntoList(Tracer& t, const Refs& values) {
  const Id index = ToIndex(t, values[1], true);
  if (index == kNone) return nullptr;
  return ChangeHeap(t, SEAMJIT_NATIVE(ListInsert), {values[0]->object(), index, Box(t, values[2])},
                    {"lists"}, false);
}

// The `reverse` of a sort that has no key, or kNone.
Id SortsInReverse(Tracer& t, const Arguments& arguments) {
  const auto bound = arguments.Bind({"", "reverse"}, 1);
  if (!bound || arguments.values.size() != 1 + arguments.keywords.size()) return kNone;
  if (!(*bound)[1]) return t.Bool(false);
  return (*bound)[1]->IsScalar(Only(kBool)) ? ScalarTruth(t, *(*bound)[1]) : kNone;
}

Ref SortList(Tracer& t, const Arguments& arguments) {
  const Id reverse = SortsInReverse(t, arguments);
  if (reverse == kNone) return nullptr;
  return ChangeHeap(t, SEAMJIT_NATIVE(ListSort), {arguments.values[0]->object(), reverse},
                    {"lists"}, false);
}

Ref SortedList(Tracer& t, const Arguments& arguments) {
  const Id reverse = SortsInReverse(t, arguments);
  if (reverse == kNone || !IsPlainIterable(*arguments.values[0])) return nullptr;
  const Ids given = {Box(t, arguments.values[0]), reverse};
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(SortedFromIterable), given, {"lists"}),
                    &PyList_Type);
}

Ref CopyToList(Tracer& t, const Refs& values) {
  if (!values.empty() && !IsPlainIterable(*values[0])) return nullptr;
  const Id source = values.empty() ? t.Constant(py::tuple().ptr()) : Box(t, values[0]);
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(ListFromIterable), {source}, {"lists"}),
                    &PyList_Type);
}

Ref CopyToTuple(Tracer& t, const Refs& values) {
  if (TypeOfAnySequence(*values[0]) == &PyTuple_Type) return values[0];
  if (!IsPlainIterable(*values[0])) return nullptr;
  const Id source = Box(t, values[0]);
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(TupleFromIterable), {source}, {"lists"}),
                    &PyTuple_Type);
}

Ref Concatenated(Tracer& t, PyTypeObject* type) {
  Refs items = t.state.operands[0]->items;
  const Refs& more = t.state.operands[1]->items;
  // With an empty tuple, the result is the other one itself.
  if (!items.empty() && !more.empty() && items.size() + more.size() <= kMaxTupleItems) {
    items.insert(items.end(), more.begin(), more.end());
    return MakeGroup(Form::kTuple, std::move(items));
  }
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(SequenceConcat), BoxOperands(t), {"lists"}),
                    type);
}

Ref Repeated(Tracer& t, const Ref& sequence, const Ref& times) {
  if (!times->IsScalar(Only(kBool) | Only(kInt) | Only(kInt64))) return nullptr;
  const Ids given = {Box(t, sequence), ToIndex(t, times, true)};
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(SequenceRepeat), given, {"lists"}),
                    TypeOfAnySequence(*sequence));
}

}  // namespace

PyTypeObject* SequenceTypeOf(const Value& value) {
  auto* type = reinterpret_cast<PyTypeObject*>(value.constant);
  return value.Is(Form::kObject) && IsSequenceType(type) ? type : nullptr;
}

bool IsPlainIterable(const Value& value) {
  return TypeOfAnySequence(value) != nullptr || value.Is(Form::kRange) ||
         value.IsExactly(PyDict_Type) || value.IsExactly(PySet_Type) ||
         value.IsExactly(PyFrozenSet_Type) || value.IsExactly(PyDictKeys_Type) ||
         value.IsExactly(PyDictValues_Type) || value.IsExactly(PyDictItems_Type);
}

Id SlotAddress(Tracer& t, const Value& sequence, Id index) {
  const Id object = sequence.object();
  if (SequenceTypeOf(sequence) == container_types.deque) {
    return CallReader(t, SEAMJIT_NATIVE(DequeSlot), {object, index}, {"deques"});
  }
  const Id items =
      sequence.IsExactly(PyTuple_Type)
          ? t.Offset(t.PointerTo(object), t.Int(offsets::kTupleItems))
          : LoadPart(t, object, object, offsets::kListItems, Type::kPtr, "ptr", {kListShapes});
  return t.Offset(items, t.Mul(index, t.Int(sizeof(PyObject*))));
}

Ref LoadSequenceSlot(Tracer& t, const Value& sequence, Id index, const ValueType& seen) {
  HeapParts parts;
  if (sequence.IsExactly(PyList_Type)) {
    // No store of a number replaces one of these, so a row can be found once for a whole loop.
    const bool stays =
        seen.form == Form::kTuple || seen.form == Form::kArray ||
        (seen.form == Form::kObject && seen.constant == reinterpret_cast<PyObject*>(&PyList_Type));
    parts = {stays ? kListShapes : "lists"};
  } else if (!sequence.IsExactly(PyTuple_Type)) {
    parts = {"deques"};
  }
  return LoadSlot(t, SlotAddress(t, sequence, index), sequence.object(), parts, false, seen);
}

Ref MadeObject(Tracer& t, Id object, PyTypeObject* exact_type) {
  t.Guard(t.IsNonZero(t.AddressOf(object)), Reason::kDomain);
  t.spec.has_numeric_work = true;
  const Ref made = MakeObject(object, reinterpret_cast<PyObject*>(exact_type));
  return exact_type != nullptr ? made : UnboxResult(t, made);
}

Ref ChangeHeap(Tracer& t, const RuntimeFunction& writer, Ids arguments, HeapParts parts,
               bool drops) {
  t.Settle();
  t.Guard(CallWriter(t, writer, std::move(arguments), std::move(parts)), Reason::kDomain);
  NoteHeapWrite(t, drops);
  t.spec.has_numeric_work = true;
  return FromLiteral(t, Py_None);
}

Ref NewList(Tracer& t) {
  return MakeObject(Box(t, MakeGroup(Form::kList, t.state.operands)),
                    reinterpret_cast<PyObject*>(&PyList_Type));
}

Ref SetSequenceItem(Tracer& t) {
  const Refs operands = t.state.operands;
  const Value& sequence = *operands[0];
  const PyTypeObject* type = SequenceTypeOf(sequence);
  if (type == nullptr || type == &PyTuple_Type || type == &PyBytes_Type) return nullptr;
  if (operands[1]->Is(Form::kSlice)) return AssignToSlice(t, sequence, *operands[1], operands[2]);
  const Id position = ToIndex(t, operands[1], true);
  if (position == kNone) return nullptr;
  const Id index = CheckIndex(t, position, Length(t, sequence));
  if (IsBufferType(type)) return SetBufferItem(t, sequence, index, operands[2]);
  StoreSlot(t, SlotAddress(t, sequence, index), sequence.object(),
            {type == &PyList_Type ? "lists" : "deques"}, operands[2]);
  return Dead();
}

Ref DeleteListItem(Tracer& t) {
  const Ref list = t.state.operands[0];
  const Ref index = t.state.operands[1];
  if (!list->IsExactly(PyList_Type)) return nullptr;
  if (index->Is(Form::kSlice)) {
    return IsAbsentOrNone(index->items[2])
               ? AssignToSlice(t, *list, *index, FromLiteral(t, py::tuple().ptr()))
               : nullptr;
  }
  const Id position = ToIndex(t, index, true);
  if (position == kNone) return nullptr;
  return ChangeHeap(t, SEAMJIT_NATIVE(ListRemoveAt),
                    {list->object(), CheckIndex(t, position, Length(t, *list))}, {"lists"}, true);
}

Ref SequenceOperator(Tracer& t, const ir::Op& op) {
  const Refs operands = t.state.operands;
  if (operands.size() != 2) return nullptr;
  PyTypeObject* left = TypeOfAnySequence(*operands[0]);
  PyTypeObject* right = TypeOfAnySequence(*operands[1]);
  if (op.code == Opcode::kPyCompare) {
    const bool compares = left == right && (left == &PyList_Type || left == &PyTuple_Type);
    return compares ? CompareSequences(t, op.text) : nullptr;
  }
  if (op.code == Opcode::kPyInPlace && left != &PyTuple_Type && left != &PyBytes_Type) {
    return left == &PyList_Type && op.text == "+" && ExtendList(t, operands) ? operands[0]
                                                                             : nullptr;
  }
  if (left == container_types.deque || right == container_types.deque) return nullptr;
  if (op.text == "+") return left != nullptr && left == right ? Concatenated(t, left) : nullptr;
  if (op.text != "*" || (left == nullptr) == (right == nullptr)) return nullptr;
  return left != nullptr ? Repeated(t, operands[0], operands[1])
                         : Repeated(t, operands[1], operands[0]);
}

Ref SliceOfSequence(Tracer& t, const Ref& sequence, const Value& slice) {
  PyTypeObject* type = TypeOfAnySequence(*sequence);
  if (type == nullptr || type == container_types.deque) return nullptr;
  Ids given = UnpackedSlice(t, slice);
  if (given.empty()) return nullptr;
  given.insert(given.begin(), Box(t, sequence));
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(SequenceSlice), given, {"lists"}), type);
}

void AddListMethods(LoweringTable& table) {
  const auto change = [](const RuntimeFunction& writer, size_t count, bool drops) {
    return Positional(count, count, [=](Tracer& t, const Refs& values) {
      Ids given;
      for (const Ref& value : values) given.push_back(Box(t, value));
      return ChangeHeap(t, writer, given, {"lists"}, drops);
    });
  };
  table["list.append"] = change(SEAMJIT_NATIVE(ListAppend), 2, false);
  table["list.clear"] = change(SEAMJIT_NATIVE(ListClear), 1, true);
  table["list.reverse"] = change(SEAMJIT_NATIVE(ListReverse), 1, false);
  table["list.extend"] = Positional(2, 2, ExtendList);
  table["list.insert"] = Positional(3, 3, InsertIntoList);
  table["list.pop"] = Positional(1, 2, PopFromList);
  table["list.copy"] = Positional(1, 1, CopyToList);
  table["list.sort"] = SortList;
  TryFirst(table, "sorted", SortedList);
  TryFirst(table, "list", Positional(0, 1, CopyToList));
  TryFirst(table, "tuple", Positional(1, 1, CopyToTuple));
}

}  // namespace seamjit::exec::specialize
