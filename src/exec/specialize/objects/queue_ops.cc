#include "exec/specialize/objects/queue_ops.h"

#include "exec/runtime/deques.h"
#include "exec/runtime/heap_queue.h"
#include "exec/runtime/lists.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/layout/container_layout.h"

namespace seamjit::exec::specialize {
namespace {

Id DequeField(Tracer& t, Id address, Id deque, int64_t offset, Type type = Type::kI64) {
  return LoadPart(t, address, deque, offset, type, type == Type::kPtr ? "ptr" : "i64", {"deques"});
}

Lowering PushOnDeque(bool left) {
  return Positional(2, 2, [left](Tracer& t, const Refs& values) -> Ref {
    if (!IsDequeValue(*values[0])) return nullptr;
    return ChangeHeap(t, SEAMJIT_NATIVE(DequePush),
                      {values[0]->object(), Box(t, values[1]), t.Bool(left)}, {"deques"}, true);
  });
}

// Every pop reads its item first, so that a check of its type can still leave with nothing done.
Ref ItemAboutToGo(Tracer& t, const Value& sequence, int64_t position) {
  const Id index = CheckIndex(t, t.Int(position), Length(t, sequence));
  return LoadSequenceSlot(t, sequence, index, SeenResult(t));
}

Lowering PopFromDeque(bool left) {
  return Positional(1, 1, [left](Tracer& t, const Refs& values) -> Ref {
    if (!IsDequeValue(*values[0]) || t.feedback().runs == 0) return nullptr;
    Ref item = ItemAboutToGo(t, *values[0], left ? 0 : -1);
    ChangeHeap(t, SEAMJIT_NATIVE(DequeRemoveEnd), {values[0]->object(), t.Bool(left)}, {"deques"},
               false);
    return item;
  });
}

// `result` gives what the call returns, from the heap and the item, before the writer runs.
Lowering OnHeap(size_t count, const RuntimeFunction& writer,
                const std::function<Ref(Tracer&, const Value&, const Ids&)>& result = {}) {
  return Positional(count, count, [=](Tracer& t, const Refs& values) -> Ref {
    if (!values[0]->IsExactly(PyList_Type) || t.feedback().runs == 0) return nullptr;
    Ids given;
    for (const Ref& value : values) given.push_back(Box(t, value));
    const Ref returned = result ? result(t, *values[0], given) : nullptr;
    const Ref none = ChangeHeap(t, writer, given, {"lists"}, false);
    return returned ? returned : none;
  });
}

Lowering BisectList(bool right, bool inserts) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const std::optional<Refs> bound = arguments.Bind({"a", "x", "lo", "hi"}, 2);
    if (!bound || !arguments.ArePositional(2, 4)) return nullptr;
    const Value sorted = *AsSequenceObject(t, (*bound)[0]);
    const bool is_tuple = sorted.IsExactly(PyTuple_Type) || IsPlainTuple(sorted);
    if (!sorted.IsExactly(PyList_Type) && (inserts || !is_tuple)) return nullptr;
    const Id length = Length(t, sorted);
    const Id low = (*bound)[2] ? ToIndex(t, (*bound)[2], true) : t.Int(0);
    const Id high = IsAbsentOrNone((*bound)[3]) ? length : ToIndex(t, (*bound)[3], true);
    if (low == kNone || high == kNone) return nullptr;
    t.Guard(t.And(t.Le(t.Int(0), low), t.And(t.Le(t.Int(0), high), t.Le(high, length))),
            Reason::kShape);
    const Id sequence = Box(t, t.state.operands[1]);
    const Id item = Box(t, t.state.operands[2]);
    const Id index = CallReader(t, SEAMJIT_NATIVE(Bisect),
                                {sequence, item, low, high, t.Bool(right)}, {"lists"});
    t.Guard(t.Le(t.Int(0), index), Reason::kDomain);
    t.spec.has_numeric_work = true;
    if (!inserts) return MakeScalar(t, kInt, index);
    return ChangeHeap(t, SEAMJIT_NATIVE(ListInsert), {sequence, index, item}, {"lists"}, false);
  };
}

}  // namespace

bool IsDequeValue(const Value& value) {
  return container_types.deque != nullptr && value.IsExactly(*container_types.deque);
}

Ref DequeMaxlen(Tracer& t, const Value& deque) {
  const Id limit = LoadField(t, deque.object(), offsetof(DequeObject, maxlen), Type::kI64, "i64");
  const Id is_bounded = t.Le(t.Int(0), limit);
  if (SeenResult(t).kinds != Only(kInt)) {
    return SelectScalar(t, is_bounded, *MakeScalar(t, kInt, limit), *FromLiteral(t, Py_None));
  }
  t.Guard(is_bounded, Reason::kType);
  return MakeScalar(t, kInt, limit);
}

Ref MakeDequeIterator(Tracer& t, const Ref& deque) {
  const auto field = [&](int64_t offset, Type type) {
    return DequeField(t, deque->object(), deque->object(), offset, type);
  };
  return Make({{.form = Form::kDequeIterator},
               {field(offsetof(DequeObject, left_index), Type::kI64), Length(t, *deque),
                field(offsetof(DequeObject, left_block), Type::kPtr),
                field(offsetof(DequeObject, state), Type::kI64)},
               {deque}});
}

Advanced AdvanceDeque(Tracer& t, const Value& iterator, std::vector<BlockId>& ends,
                      const ValueType& seen) {
  const Id deque = iterator.items[0]->object();
  const Id block = iterator.parts[kDequeBlock];
  t.Guard(
      t.Eq(DequeField(t, deque, deque, offsetof(DequeObject, state)), iterator.parts[kDequeState]),
      Reason::kShape);
  const auto [more, end] = t.Fork(t.Lt(t.Int(0), iterator.parts[kCount]));
  ends.push_back(end);
  t.block = more;
  const Id offset = t.Add(t.Int(offsetof(DequeBlock, items)),
                          t.Mul(iterator.parts[kIndex], t.Int(sizeof(PyObject*))));
  const Ref item = LoadSlot(t, t.Offset(block, offset), deque, {"deques"}, false, seen);

  Value next = iterator;
  const Id index = t.Add(iterator.parts[kIndex], t.Int(1));
  next.parts[kCount] = t.Sub(iterator.parts[kCount], t.Int(1));
  const Id crosses =
      t.And(t.Eq(index, t.Int(kDequeBlockLength)), t.Lt(t.Int(0), next.parts[kCount]));
  next.parts[kIndex] = t.Select(crosses, t.Int(0), index);
  next.parts[kDequeBlock] = t.Select(
      crosses, DequeField(t, block, deque, offsetof(DequeBlock, right), Type::kPtr), block);
  t.spec.has_numeric_work = true;
  return {item, Make(std::move(next))};
}

void AddQueueOps(LoweringTable& table) {
  table["collections.deque.append"] = PushOnDeque(false);
  table["collections.deque.appendleft"] = PushOnDeque(true);
  table["collections.deque.pop"] = PopFromDeque(false);
  table["collections.deque.popleft"] = PopFromDeque(true);

  const auto top = [](Tracer& t, const Value& heap, const Ids&) {
    return ItemAboutToGo(t, heap, 0);
  };
  table["_heapq.heappush"] = OnHeap(2, SEAMJIT_NATIVE(HeapPush));
  table["_heapq.heapify"] = OnHeap(1, SEAMJIT_NATIVE(Heapify));
  table["_heapq.heappop"] = OnHeap(1, SEAMJIT_NATIVE(HeapRemoveTop), top);
  table["_heapq.heapreplace"] = OnHeap(2, SEAMJIT_NATIVE(HeapReplaceTop), top);
  table["_heapq.heappushpop"] =
      OnHeap(2, SEAMJIT_NATIVE(HeapPushPop), [](Tracer& t, const Value&, const Ids& given) {
        return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(HeapPushPopResult), given, {"lists"}));
      });

  table["_bisect.bisect_left"] = BisectList(false, false);
  table["_bisect.bisect_right"] = BisectList(true, false);
  table["_bisect.insort_left"] = BisectList(false, true);
  table["_bisect.insort_right"] = BisectList(true, true);
}

}  // namespace seamjit::exec::specialize
