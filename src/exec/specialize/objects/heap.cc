#include "exec/specialize/objects/heap.h"

#include <ranges>
#include "exec/runtime/slots.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/numbers/nans.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

Id CallRuntime(Tracer& t, Opcode code, const RuntimeFunction& function, Ids arguments,
               HeapParts parts) {
  const std::string name = std::string("seamjit_") + function.name;
  if (std::ranges::count(t.spec.symbols, name, &Symbol::name) == 0) {
    t.spec.symbols.push_back({name, function.address});
  }
  const Id call =
      t.Emit(code, std::move(arguments), function.result, function.takes_activation ? 1 : 0, name);
  t.graph.ops[call].keys = std::move(parts);
  return call;
}

// Whether the slot's old instance could take the place of this one, which is only an operand.
bool MayOverwrite(const Tracer& t, const Ref& value) {
  if (!value->Is(Form::kInstance) || value->fields.empty() || value->fields.size() > 4 ||
      t.slow_path != nullptr)
    return false;
  bool is_held = false;
  t.ForEachHeld([&](const Ref& other) { is_held |= other == value; });
  // Then it has no field but these.
  const auto* type = reinterpret_cast<PyTypeObject*>(value->constant);
  const auto slots = std::ranges::count_if(
      value->fields, [](const InstanceField& field) { return field.slot_offset != 0; });
  const int64_t spare = type->tp_basicsize - static_cast<int64_t>(sizeof(PyObject)) - (8 * slots) -
                        (type->tp_weaklistoffset > 0 ? 8 : 0);
  const bool has_dict = (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) != 0;
  return !is_held && spare == 0 && slots == (has_dict ? 0 : std::ssize(value->fields)) &&
         std::ranges::all_of(value->items,
                             [](const Ref& item) { return item->IsScalar(Only(kFloat)); });
}

// As in `body.velocity += pull`, which would otherwise free and allocate an object for each field.
void OverwriteOrStore(Tracer& t, Id address, const HeapParts& parts, const Ref& instance) {
  const bool has_slots = instance->fields[0].slot_offset != 0;
  int64_t places = 0;
  for (const InstanceField& field : instance->fields | std::views::reverse)
    places = (places << 8) | (has_slots ? field.slot_offset / 8 : field.index + 1);
  Ids arguments = {address, t.Constant(instance->constant), t.Int(places), t.Bool(has_slots)};
  for (const Ref& item : instance->items) arguments.push_back(item->parts[kReal]);
  arguments.resize(8, t.Float(0));
  const auto store = [&] {
    CallWriter(t, SEAMJIT_NATIVE(StoreObject), {address, Box(t, Make(*instance))}, parts);
    return Ids{};
  };
  t.If(
      CallWriter(t, SEAMJIT_NATIVE(OverwriteInstance), arguments, parts), [] { return Ids{}; },
      store);
}

}  // namespace

Id CallReader(Tracer& t, const RuntimeFunction& function, Ids arguments, HeapParts reads) {
  return CallRuntime(t, Opcode::kHeapRead, function, std::move(arguments), std::move(reads));
}

Id CallMaker(Tracer& t, const RuntimeFunction& function, Ids arguments, HeapParts reads) {
  return CallRuntime(t, Opcode::kHeapMake, function, std::move(arguments), std::move(reads));
}

Id CallRemaker(Tracer& t, const RuntimeFunction& function, Ids arguments) {
  return CallRuntime(t, Opcode::kHeapRemake, function, std::move(arguments), {});
}

Id CallWriter(Tracer& t, const RuntimeFunction& function, Ids arguments, HeapParts changes) {
  if (std::ranges::count(changes, "lists") != 0) changes.emplace_back(kListShapes);
  return CallRuntime(t, Opcode::kHeapWrite, function, std::move(arguments), std::move(changes));
}

void NoteHeapWrite(Tracer& t, bool drops) {
  t.NoteEffect();
  if (drops) t.NoteDrop(Finaliser::kUnlikely);
}

Id LoadPart(Tracer& t, Id address, Id owner, int64_t offset, Type type, const char* element,
            HeapParts parts) {
  if (t.TypeOf(address) == Type::kObject) address = t.PointerTo(address);
  const Id load = t.Emit(Opcode::kHeapLoad, {address, owner}, type, offset, element);
  t.graph.ops[load].keys = std::move(parts);
  return load;
}

Ref HeldByHeap(Tracer& t, Id object, PyObject* exact_type) {
  Value value = *MakeObject(object, exact_type);
  value.loaded_under = t.state.checkpoint ? t.state.checkpoint->serial : kNone;
  return Make(std::move(value));
}

Ref LoadSlot(Tracer& t, Id address, Id owner, const HeapParts& parts, bool may_be_empty,
             const std::optional<ValueType>& seen) {
  const ValueType type = seen ? *seen : t.feedback().ResultType().value_or(ValueType{});
  const bool is_number = UnboxesInline(t, type);
  const Id held =
      LoadPart(t, address, owner, 0, is_number ? Type::kPtr : Type::kObject, "ptr", parts);
  if (may_be_empty) t.Guard(t.IsNonZero(t.AddressOf(held)), Reason::kUnbound);
  if (is_number) return UnboxInline(t, {held, owner, parts}, type.kinds);
  if (type.form != Form::kTuple || type.constant != nullptr || t.Failed(Reason::kType))
    return Unbox(t, HeldByHeap(t, held), type);

  t.Guard(HasType(t, held, &PyTuple_Type), Reason::kType);
  t.Guard(
      t.Eq(LoadField(t, held, offsets::kSize, Type::kI64, "i64"), t.Int(std::ssize(type.items))),
      Reason::kType);
  Value tuple{{.form = Form::kTuple, .has_origin = true, .boxed = true}, {held}};
  for (const ValueType& item : type.items) {
    const int64_t offset = offsets::kTupleItems + (8 * std::ssize(tuple.items));
    tuple.items.push_back(
        LoadSlot(t, t.Offset(t.PointerTo(held), t.Int(offset)), held, {}, false, item));
  }
  return Make(std::move(tuple));
}

void StoreSlot(Tracer& t, Id address, Id owner, const HeapParts& parts, Ref value) {
  t.state.operands.push_back(std::move(value));
  t.Settle();
  value = std::move(t.state.operands.back());
  t.state.operands.pop_back();
  t.NeedExact(*value);
  const bool is_real = value->IsScalar(Only(kFloat) | Only(kFloat64));
  const bool in_place = value->Is(Form::kScalar) && !t.Failed(Reason::kResources);
  const auto store = [&](const RuntimeFunction& writer, Ids arguments) {
    t.Guard(CallRuntime(t, Opcode::kHeapWrite, writer, std::move(arguments), parts),
            Reason::kResources);
  };
  if (MayOverwrite(t, value)) {
    RefuseSharedNans(t, value);
    OverwriteOrStore(t, address, parts, value);
  } else if (!in_place) {
    CallWriter(t, SEAMJIT_NATIVE(StoreObject), {address, Box(t, value)}, parts);
  } else if (is_real) {
    RefuseSharedNans(t, value);
    const auto class_of = [&](Kind kind) {
      return t.PointerTo(t.Constant(reinterpret_cast<PyObject*>(InfoOf(kind).type)));
    };
    const Id type = IsSingle(value->kinds) ? class_of(FirstOf(value->kinds))
                                           : t.Select(HasKind(t, *value, Only(kFloat)),
                                                      class_of(kFloat), class_of(kFloat64));
    store(SEAMJIT_NATIVE(StoreReal), {address, value->parts[kReal], type});
  } else if (value->IsScalar(Only(kInt))) {
    store(SEAMJIT_NATIVE(StoreInteger), {address, value->parts[kInteger]});
  } else {
    store(SEAMJIT_NATIVE(StoreBoxedScalar), {address, Box(t, value)});
  }
  t.Emit(Opcode::kKeep, {owner});
  NoteHeapWrite(t, !in_place);
}

}  // namespace seamjit::exec::specialize
