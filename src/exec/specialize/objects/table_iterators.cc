#include "exec/specialize/objects/table_iterators.h"

#include "exec/runtime/tables.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/tables.h"
#include "interp/layout/table_layout.h"

namespace seamjit::exec::specialize {
namespace {

PyTypeObject* IteratorTypeOfView(const Value& view) {
  if (view.IsExactly(PyDictKeys_Type)) return &PyDictIterKey_Type;
  if (view.IsExactly(PyDictValues_Type)) return &PyDictIterValue_Type;
  return view.IsExactly(PyDictItems_Type) ? &PyDictIterItem_Type : nullptr;
}

}  // namespace

Ref MakeTableIterator(Tracer& t, size_t operand) {
  if (!KnowsTableLayout() || t.Failed(Reason::kDomain)) return nullptr;
  const Ref iterable = t.state.operands[operand];
  PyTypeObject* type = IteratorTypeOfView(*iterable);
  bool is_dict = true;
  Id table = kNone;
  if (type != nullptr) {
    table = LoadField(t, iterable->object(), offsets::kViewedDict, Type::kObject);
  } else {
    table = TableOperand(t, operand, "__iter__", is_dict);
    if (table == kNone) return nullptr;
    type = is_dict ? &PyDictIterKey_Type : &PySetIter_Type;
  }
  if (is_dict) {
    const Id values =
        LoadPart(t, table, table, offsets::kDictSplitValues, Type::kI64, "i64", {"dicts"});
    t.Guard(t.Eq(values, t.Int(0)), Reason::kDomain);
  }
  t.spec.has_numeric_work = true;
  const Id size = TableSize(t, table, is_dict);
  return Make({{.form = Form::kTableIterator, .constant = reinterpret_cast<PyObject*>(type)},
               {t.Int(0), size, size},
               {MakeObject(table)}});
}

Advanced AdvanceOverTable(Tracer& t, const Value& iterator, std::vector<BlockId>& ends) {
  const auto is = [&](PyTypeObject& type) {
    return iterator.constant == reinterpret_cast<PyObject*>(&type);
  };
  const bool is_dict = !is(PySetIter_Type);
  const Id table = iterator.items[0]->object();
  const HeapParts parts = {TablePart(is_dict)};
  // Where either of these guards fails, CPython raises.
  t.Guard(t.Eq(TableSize(t, table, is_dict), iterator.parts[kTableSize]), Reason::kRaise);
  const Id entry =
      CallReader(t, SEAMJIT_NATIVE(NextTableEntry), {table, iterator.parts[kIndex]}, parts);
  const auto [more, end] = t.Fork(t.IsNonZero(t.AddressOf(entry)));
  ends.push_back(end);
  t.block = more;
  if (is_dict) t.Guard(t.IsNonZero(iterator.parts[kRemaining]), Reason::kRaise);

  Value next = iterator;
  next.parts[kIndex] = CallReader(t, SEAMJIT_NATIVE(PositionAfterEntry), {table, entry}, parts);
  next.parts[kRemaining] = t.Sub(iterator.parts[kRemaining], t.Int(1));
  const auto load = [&](int64_t offset) {
    return HeldByHeap(t, LoadPart(t, entry, table, offset, Type::kObject, "ptr", parts));
  };
  const Ref item = is(PyDictIterItem_Type)
                       ? MakeGroup(Form::kTuple, {load(0), load(offsets::kValueAfterKey)})
                       : load(is(PyDictIterValue_Type) ? offsets::kValueAfterKey : 0);
  return {item, Make(std::move(next))};
}

}  // namespace seamjit::exec::specialize
