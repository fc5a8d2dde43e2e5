#include "exec/specialize/objects/objects.h"

#include <algorithm>

#include <numeric>
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/numbers/nans.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/strings.h"
#include "interp/layout/object_layout.h"
#include "interp/nan_identity.h"
#include "interp/unboxing.h"

namespace seamjit::exec::specialize {
namespace {

Ref ScalarLiteral(Tracer& t, PyObject* object) {
  const ValueType type = interp::TypeOf(object);
  Word words[2] = {};
  Unboxer(words).Read(type, object);
  const Word* word = words;
  Value value = *Assemble(t, type, [&](Type part) {
    if (part == Type::kF32) return t.Float((word++)->single, part);
    if (part == Type::kF64) return t.Float((word++)->real);
    if (part == Type::kI64) return t.Int((word++)->integer);
    const Id high = t.Emit(Opcode::kIntShl, {t.Int(word[1].integer, part), t.Int(64, part)});
    return t.Or(high, t.Resize(t.Int(word[0].integer), part, false));
  });
  if (value.IsScalar(kPythonInts) && py::handle(object) >= py::int_(0)) {
    value.bits = static_cast<int>(BitLength(object));
  }
  value.literal = object;
  return Make(std::move(value));
}

Id LoadFrom(Tracer& t, const Borrowed& object, int64_t offset, Type type, const char* element) {
  return LoadPart(t, object.address, object.owner, offset, type, element, object.parts);
}

Id IsOfKind(Tracer& t, const Borrowed& object, Kind kind) {
  return IsObject(t, LoadFrom(t, object, offsets::kType, Type::kPtr, "ptr"), InfoOf(kind).type);
}

Ref UnboxScalarInline(Tracer& t, const Borrowed& object, Kind kind) {
  const KindInfo& info = InfoOf(kind);
  t.Guard(IsOfKind(t, object, kind), Reason::kType);
  if (kind == kNoneKind) return FromLiteral(t, Py_None);
  if (kind == kBool) return MakeScalar(t, kind, IsObject(t, object.address, Py_True));
  if (kind == kInt) return MakeScalar(t, kind, LoadSmallInt(t, object));
  const auto half = [&](int index) {
    return LoadFrom(t, object, offsets::kNumber + (index * info.size / 2), MachineType(kind),
                    info.element);
  };
  return MakeScalar(t, kind, half(0), In(kind, kComplexes) ? half(1) : kNone);
}

// An accumulator that starts as Python's float and becomes NumPy's.
Ref UnboxEitherFloat(Tracer& t, const Borrowed& object, Kinds kinds) {
  const Id is_numpy = IsOfKind(t, object, kFloat64);
  t.Guard(t.Or(is_numpy, IsOfKind(t, object, kFloat)), Reason::kType);
  return Make({ScalarType(kinds),
               {t.Select(is_numpy, t.Int(kFloat64), t.Int(kFloat)), kNone,
                LoadFrom(t, object, offsets::kNumber, Type::kF64, "f64"), kNone}});
}

Ref UnboxArrayInline(Tracer& t, Id object, const ValueType& type) {
  t.Guard(HasType(t, object, &PyArray_Type), Reason::kType);
  const auto field = [&](int64_t offset) { return LoadField(t, object, offset, Type::kPtr); };
  const auto small = [&](int64_t offset) {
    return LoadField(t, object, offset, Type::kI64, "u32");
  };
  const int64_t needed = NPY_ARRAY_ALIGNED | (type.writable ? NPY_ARRAY_WRITEABLE : 0);
  const Id flags = t.And(small(offsets::kArrayFlags), t.Int(needed | kArrayWarnsOnWrite));
  t.Guard(t.And(t.And(IsObject(t, field(offsets::kArrayDtype), DtypeObject(type.dtype())),
                      t.Eq(small(offsets::kArrayRank), t.Int(type.rank()))),
                t.Eq(flags, t.Int(needed))),
          Reason::kType);
  Ids parts = {object, t.Bool(true), field(offsets::kArrayData)};
  for (const int64_t offset : {offsets::kArrayShape, offsets::kArrayStrides}) {
    const Id table = field(offset);
    for (int64_t axis = 0; axis < type.rank(); ++axis) {
      parts.push_back(t.Emit(Opcode::kHeapLoad, {table, object}, Type::kI64, 8 * axis, "i64"));
    }
  }
  size_t next = 0;
  Ref array = Assemble(t, type, [&](Type) { return parts[next++]; });
  Id as_typed = t.Bool(true);
  for (size_t i = kFirstExtent; i < parts.size(); ++i) {
    as_typed = t.And(as_typed, t.Eq(parts[i], array->parts[i]));
  }
  t.Guard(as_typed, Reason::kType);
  return array;
}

Ref UnboxNumbersInline(Tracer& t, Id tuple, const ValueType& type) {
  t.Guard(HasType(t, tuple, &PyTuple_Type), Reason::kType);
  t.Guard(
      t.Eq(LoadField(t, tuple, offsets::kSize, Type::kI64, "i64"), t.Int(std::ssize(type.items))),
      Reason::kType);
  Value numbers{type, {tuple}};
  for (const ValueType& item : type.items) {
    const int64_t offset = offsets::kTupleItems + (8 * std::ssize(numbers.items));
    numbers.items.push_back(
        UnboxInline(t, {LoadField(t, tuple, offset, Type::kPtr), tuple}, item.kinds));
  }
  return Make(std::move(numbers));
}

// Visits what a value holds in the order in which CPython would release it.
void WalkAsFreed(const Ref& value, const std::function<void(const Ref&)>& visit) {
  if (!value || value->Is(Form::kPending)) return;
  visit(value);
  std::vector<size_t> order(value->items.size());
  std::iota(order.begin(), order.end(), 0);
  if (!value->fields.empty()) {
    std::ranges::sort(order, {}, [&](size_t i) {
      const InstanceField& field = value->fields[i];
      return std::tuple(field.slot_offset == 0, field.slot_offset, field.index);
    });
  } else if (value->Is(Form::kTuple) || value->Is(Form::kList) || value->Is(Form::kInstance) ||
             value->Is(Form::kZip)) {
    std::ranges::reverse(order);
  }
  for (const size_t i : order) WalkAsFreed(value->items[i], visit);
}

bool HoldsObject(Tracer& t, const Value& value) {
  if (ViewsMemory(value.form)) {
    return t.KnownInt(value.parts[kIsOwner]) != 0 &&
           t.knowledge.escaped_alias_sets.contains(value.alias_set);
  }
  if (value.Is(Form::kPending)) return false;
  return value.Is(Form::kObject) ||
         std::ranges::any_of(value.items, [&](const Ref& item) { return HoldsObject(t, *item); });
}

}  // namespace

Ref FromLiteral(Tracer& t, PyObject* object) {
  t.spec.kept_alive.append(object);
  NameNan(object);
  if (UnboxedKindsOf(object, /*is_stored=*/true) != 0) return ScalarLiteral(t, object);
  if (!PyTuple_CheckExact(object) ||
      static_cast<size_t>(PyTuple_GET_SIZE(object)) > kMaxTupleItems) {
    Value constant{{.form = Form::kConstant, .constant = object}};
    constant.literal = object;
    return Make(std::move(constant));
  }
  Value tuple{{.form = Form::kTuple, .has_origin = true, .boxed = true}, {t.Constant(object)}};
  for (const py::handle item : py::reinterpret_borrow<py::tuple>(object)) {
    tuple.items.push_back(FromLiteral(t, item.ptr()));
  }
  tuple.literal = object;
  return Make(std::move(tuple));
}

Id Box(Tracer& t, Ref value) {
  if (value->Is(Form::kPending)) value = Evaluate(t, value);
  if (ViewsMemory(value->form)) t.knowledge.Note(t.knowledge.escaped_alias_sets, value->alias_set);
  if (value->Is(Form::kObject) || value->boxed) return value->object();
  if (value->literal != nullptr) return t.Constant(value->literal);
  if (value->Is(Form::kCharacter)) return BoxCharacter(t, *value);
  if (value == Dead() || value->kinds == Only(kUnboundKind)) return t.Constant(Unbound());
  if (value->kinds == Only(kNoneKind)) return t.Constant(Py_None);
  if (value->kinds == Only(kBool)) {
    return t.Select(t.IsNonZero(value->parts[kInteger]), t.Constant(Py_True), t.Constant(Py_False));
  }
  t.NeedExact(*value);
  if (value->Is(Form::kScalar)) RefuseSharedNans(t, value);
  // Boxing an item rebuilds what holds it, so the value is kept where that can find it.
  t.state.operands.push_back(value);
  Ids items;
  for (size_t i = 0; i < value->items.size(); ++i) {
    items.push_back(Box(t, t.state.operands.back()->items[i]));
  }
  value = t.state.operands.back();
  t.state.operands.pop_back();
  Ids words;
  std::ranges::copy_if(value->parts, std::back_inserter(words), [](Id id) { return id != kNone; });
  words.insert(words.end(), items.begin(), items.end());
  const ValueType type{*value, std::vector<ValueType>(items.size())};
  const Id object = t.Emit(Opcode::kBox, words, Type::kVoid, t.TypeNumber(type));
  t.Guard(t.IsNonZero(t.AddressOf(object)), Reason::kResources);
  if (value->Is(Form::kScalar) || value->Is(Form::kTime)) return object;
  if (value->form >= Form::kList) {
    t.Replace(value, MakeObject(object));
    return object;
  }
  Value boxed = *value;
  boxed.boxed = true;
  boxed.parts[0] = object;
  if (ViewsMemory(value->form)) {
    boxed.parts[kIsOwner] = t.Bool(true);
  } else {
    boxed.has_origin = true;
  }
  t.Replace(value, Make(std::move(boxed)));
  return object;
}

Ids BoxOperands(Tracer& t) {
  Ids objects;
  // NOLINTNEXTLINE(modernize-loop-convert): boxing one operand may rebuild the others.
  for (size_t i = 0; i < t.state.operands.size(); ++i)
    objects.push_back(Box(t, t.state.operands[i]));
  return objects;
}

Id LoadSmallInt(Tracer& t, const Borrowed& object) {
  const Id header = LoadFrom(t, object, offsets::kIntHeader, Type::kI64, "i64");
  Id digits = t.Max(header, t.Sub(t.Int(0), header));
  Id negative = t.Lt(header, t.Int(0));
  if (kIntHeaderIsTagged) {
    digits = t.Emit(Opcode::kUintShr, {header, t.Int(3)});
    negative = t.IsNonZero(t.And(header, t.Int(2)));
  }
  t.Guard(t.Below(digits, t.Int(3)), Reason::kType);
  // Every int has room for one digit. Reading the first twice stays inside it.
  const auto digit = [&](int64_t index, Id offset) {
    const Id loaded = LoadPart(t, t.Offset(object.address, offset), object.owner,
                               offsets::kIntDigits, Type::kI64, "u32", object.parts);
    return t.Select(t.Lt(t.Int(index), digits), loaded, t.Int(0));
  };
  const Id high = digit(1, t.Select(t.Lt(t.Int(1), digits), t.Int(4), t.Int(0)));
  const Id size = t.Or(digit(0, t.Int(0)), t.Emit(Opcode::kIntShl, {high, t.Int(PyLong_SHIFT)}));
  return t.Select(negative, t.Sub(t.Int(0), size), size);
}

bool UnboxesInline(const Tracer& t, const ValueType& type) {
  if (type.form != Form::kScalar) return false;
  // The inline tests are stricter than the type, so after one fails the runtime does the work.
  if (In(kInt, type.kinds) && t.Failed(Reason::kType)) return false;
  constexpr int kMaxTestedKinds = 3;
  return Within(type.kinds, (kNumbers & ~Only(kWideInt)) | Only(kNoneKind)) &&
         std::popcount(type.kinds) <= kMaxTestedKinds;
}

Ref UnboxInline(Tracer& t, const Borrowed& number, Kinds kinds) {
  Ref value = LoadNumber(t, number, kinds);
  RefuseStoredNan(t, *value);
  return value;
}

Ref LoadNumber(Tracer& t, const Borrowed& number, Kinds kinds) {
  if (IsSingle(kinds)) return UnboxScalarInline(t, number, FirstOf(kinds));
  if (kinds == (Only(kFloat) | Only(kFloat64))) return UnboxEitherFloat(t, number, kinds);
  const auto parts_as = [&](Kinds some) {
    Ids parts;
    Flatten(*WidenScalar(t, *LoadNumber(t, number, some), kinds), parts);
    return parts;
  };
  const Kind first = FirstOf(kinds);
  const Ids parts = t.If(
      IsOfKind(t, number, first), [&] { return parts_as(Only(first)); },
      [&] { return parts_as(kinds & ~Only(first)); });
  size_t next = 0;
  return Assemble(t, ScalarType(kinds), [&](Type) { return parts[next++]; });
}

Ref Unbox(Tracer& t, const Ref& value, const ValueType& seen) {
  if (value->Is(Form::kTuple) && !value->has_origin && seen.items.size() == value->items.size()) {
    Refs items;
    for (size_t i = 0; i < seen.items.size(); ++i) {
      items.push_back(Unbox(t, value->items[i], seen.items[i]));
    }
    return items == value->items ? value : MakeGroup(Form::kTuple, items);
  }
  if (!value->Is(Form::kObject)) return value;
  const Id object = value->object();
  if (seen.form == Form::kObject) {
    if (seen.constant == nullptr || value->constant != nullptr) return value;
    t.Guard(HasType(t, object, reinterpret_cast<PyTypeObject*>(seen.constant)), Reason::kType);
    Value typed = *value;
    typed.constant = seen.constant;
    return Make(std::move(typed));
  }
  if (UnboxesInline(t, seen)) {
    Ref number = LoadNumber(t, {t.PointerTo(object), object}, seen.kinds);
    RefuseStoredNan(t, *number, object);
    return number;
  }
  const auto is_inline = [&](const ValueType& item) { return UnboxesInline(t, item); };
  if (seen.form == Form::kTuple && seen.constant == nullptr && seen.boxed &&
      std::ranges::all_of(seen.items, is_inline))
    return UnboxNumbersInline(t, object, seen);
  if (seen.form == Form::kArray && seen.paces.empty() && !t.Failed(Reason::kType))
    return UnboxArrayInline(t, object, seen);
  t.Guard(t.Emit(Opcode::kUnbox, {object}, Type::kVoid, t.TypeNumber(seen)), Reason::kType);
  int word = 0;
  Ref unboxed = t.ReadWords(seen, word);
  RefuseStoredNan(t, *unboxed, object);
  return unboxed;
}

Ref UnboxResult(Tracer& t, const Ref& value) {
  const std::optional<ValueType> seen = t.feedback().ResultType();
  return seen ? Unbox(t, value, *seen) : value;
}

Id LoadField(Tracer& t, Id object, int64_t offset, Type type, const char* element) {
  return LoadFixed(t, object, object, offset, type, element);
}

Id IsObject(Tracer& t, Id object_or_pointer, const void* expected) {
  auto* object = static_cast<PyObject*>(const_cast<void*>(expected));
  return t.Eq(t.AddressOf(object_or_pointer), t.AddressOf(t.Constant(object)));
}

Id HasType(Tracer& t, Id object, const PyTypeObject* type) {
  return IsObject(t, LoadField(t, object, offsets::kType, Type::kPtr), type);
}

bool IsHeld(const Tracer& t, Id object) {
  bool is_held = t.OpOf(object).code == Opcode::kInput;
  t.ForEachHeld(
      [&](const Ref& other) { is_held |= !other->parts.empty() && other->parts[0] == object; });
  return is_held;
}

Ref Retire(Tracer& t, const Ref& value) {
  if (!value || value == Untouched()) return value;
  if (!HoldsObject(t, *value)) return Dead();
  if (!ViewsMemory(value->form)) return value;
  // An np.void is dropped as the array that it keeps alive would be.
  return MakeObject(value->object(), reinterpret_cast<PyObject*>(&PyArray_Type));
}

void DropObjects(Tracer& t, const Ref& value) {
  WalkAsFreed(value, [&](const Ref& part) {
    if (!part->Is(Form::kObject) || part->IsExactly(PyArray_Type) ||
        part->IsExactly(PyUnicode_Type) || part->IsExactly(PyLong_Type) ||
        part->IsExactly(PyLongLongArrType_Type))
      return;
    const ir::Op& source = t.OpOf(part->object());
    const bool heap_holds_it =
        t.state.checkpoint && t.state.checkpoint->serial == part->loaded_under;
    if (heap_holds_it || ir::HasEffect(source, ir::kBorrowed) || IsHeld(t, part->object())) return;
    const bool came_from_python =
        (source.code == Opcode::kRunGeneric || source.code == Opcode::kCallOpaque) &&
        part->constant == nullptr;
    if (t.state.checkpoint) t.Settle();
    t.Emit(Opcode::kKeep, {part->object()});
    t.NoteEffect();
    t.NoteDrop(came_from_python ? Finaliser::kLikely : Finaliser::kUnlikely);
  });
}

void Drop(Tracer& t, const Ref& value) {
  Walk(value, [&](const Ref& part) {
    const bool is_array =
        ViewsMemory(part->form) ? HoldsObject(t, *part) : part->IsExactly(PyArray_Type);
    if (is_array && !IsHeld(t, part->object())) t.Emit(Opcode::kKeep, {part->object()});
  });
  DropObjects(t, value);
}

Ids WatchedArrays(Tracer& t) {
  Ids owners;
  t.ForEachHeld([&](const Ref& value) {
    if (ViewsMemory(value->form) && std::ranges::count(owners, value->object()) == 0) {
      owners.push_back(value->object());
    }
  });
  owners.push_back(t.Int(0));
  return owners;
}

}  // namespace seamjit::exec::specialize
