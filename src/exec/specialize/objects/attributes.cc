#include "exec/specialize/objects/attributes.h"

#include "exec/known_callables.h"
#include "exec/runtime/fields.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

PyObject* AsObject(PyTypeObject* type) { return reinterpret_cast<PyObject*>(type); }

bool HasInstanceDict(const PyTypeObject* type) {
  return type->tp_dictoffset != 0 || (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) != 0;
}

bool HoldsAttributes(const PyTypeObject* type) {
  return type != nullptr &&
         (IsWrittenInPython(type) || std::string_view(type->tp_name) == "types.SimpleNamespace");
}

// An instance that has a dict can also be changed through it.
HeapParts PartsOfField(const std::string& name, bool may_have_dict) {
  return may_have_dict ? HeapParts{"field:" + name, "dicts"} : HeapParts{"field:" + name};
}

bool ExpectsValues(Tracer& t, PyTypeObject* type) {
  return MayHaveValues(type) && !t.feedback().needs_field_lookup && !t.Failed(Reason::kShape) &&
         !t.Failed(Reason::kUnbound);
}

// The address of an instance's values, less the offset that is given with it. Exits if it has a
// dict.
std::pair<Id, int64_t> RequireValues(Tracer& t, Id instance, const PyTypeObject* type) {
  const bool is_behind_pointer = kValuesPlace == ValuesPlace::kBehindPointer;
  const Id word = LoadField(
      t, instance, is_behind_pointer ? offsets::kValuesPointer : offsets::kDictPointer, Type::kPtr);
  if (kValuesPlace != ValuesPlace::kInside) {
    t.Guard(t.IsNonZero(is_behind_pointer ? t.AddressOf(word) : t.And(t.AddressOf(word), t.Int(1))),
            Reason::kShape);
    return {word, is_behind_pointer ? 0 : 1};
  }
  const Id valid =
      LoadField(t, instance, type->tp_basicsize + offsets::kValuesAreValid, Type::kI64, "u8");
  t.Guard(t.And(t.IsNonZero(valid), t.Eq(t.AddressOf(word), t.Int(0))), Reason::kShape);
  return {t.PointerTo(instance), type->tp_basicsize + offsets::kValuesHeaderSize};
}

Id AddressOfField(Tracer& t, Id instance, PyTypeObject* type, const InstanceField& field) {
  if (field.slot_offset != 0) return t.Offset(t.PointerTo(instance), t.Int(field.slot_offset));
  const auto [values, offset] = RequireValues(t, instance, type);
  return t.Offset(values, t.Int(offset + (8 * field.index)));
}

// Where instances keep this attribute. Nothing if their class has a say in it.
std::optional<InstanceField> FieldOf(Tracer& t, PyTypeObject* type, const std::string& name) {
  PyObject* key = Intern(t, name);
  if (const int64_t offset = SlotOffset(type, _PyType_Lookup(type, key))) {
    AssumeClassAttribute(t, type, name);
    return InstanceField{key, offset};
  }
  if (!HasInstanceDict(type) || !AssumeClassFact(t, type, Source::kIsPlainData, name))
    return std::nullopt;
  return InstanceField{key, 0, SharedKeyIndex(type, key)};
}

// An object that a runtime function has found, or else an exit.
Ref TakeFound(Tracer& t, Id found, Id owner, const HeapParts& parts) {
  t.Guard(t.IsNonZero(t.AddressOf(found)), Reason::kDomain);
  const ValueType seen = t.feedback().ResultType().value_or(ValueType{});
  if (UnboxesInline(t, seen)) return UnboxInline(t, {found, owner, parts}, seen.kinds);
  const Id object = t.Emit(Opcode::kBitcast, {found}, Type::kObject);
  t.Emit(Opcode::kKeep, {owner});
  return Unbox(t, HeldByHeap(t, object), seen);
}

Ref LoadFieldOf(Tracer& t, Id instance, PyTypeObject* type, const InstanceField& field,
                const std::string& name) {
  if (field.slot_offset != 0 || (field.index >= 0 && ExpectsValues(t, type))) {
    return LoadSlot(t, AddressOfField(t, instance, type, field), instance,
                    PartsOfField(name, false), true);
  }
  const HeapParts parts = PartsOfField(name, true);
  return TakeFound(t,
                   CallReader(t, SEAMJIT_NATIVE(LoadOwnField),
                              {instance, t.Constant(field.name), t.Int(field.index)}, parts),
                   instance, parts);
}

// Exits if the instance has an attribute of its own that hides its class's.
void RequireNoField(Tracer& t, const Ref& instance, PyTypeObject* type, const std::string& name) {
  if (instance->Is(Form::kInstance) || !HasInstanceDict(type)) return;
  const Id object = Box(t, instance);
  if (ExpectsValues(t, type) && AssumeClassFact(t, type, Source::kLacksSharedKey, name)) {
    RequireValues(t, object, type);
  } else {
    t.Guard(CallReader(t, SEAMJIT_NATIVE(LacksField), {object, t.Constant(Intern(t, name))},
                       PartsOfField(name, true)),
            Reason::kDomain);
  }
}

// What a class gives under a name: bound to `instance`, if there is one and it binds.
Ref FromClass(Tracer& t, PyTypeObject* type, PyObject* found, const Ref& instance) {
  AssumingReader reader(t);
  const bool is_static = Py_IS_TYPE(found, &PyStaticMethod_Type);
  const bool is_for_class = Py_IS_TYPE(found, &PyClassMethod_Type);
  PyObject* function = is_static || is_for_class ? reader.Member(found, "__func__") : found;
  const bool is_objects_own =
      !is_static && !is_for_class && !NameOfCallable(function).empty() &&
      (Py_IS_TYPE(function, &PyWrapperDescr_Type) || PyCFunction_Check(function));
  if (!IsPythonMethod(function) && !is_objects_own) return nullptr;
  const Ref callable = is_objects_own ? FromLiteral(t, function) : FixedObject(t, function);
  if (is_static || (!instance && !is_for_class) || PyCFunction_Check(function)) return callable;
  return MakeGroup(Form::kBoundMethod,
                   {callable, is_for_class ? FromLiteral(t, AsObject(type)) : instance});
}

Ref ClassData(Tracer& t, PyTypeObject* type, const std::string& name, PyObject* found) {
  // An enum's members are instances of it, and last as long as it does.
  const bool is_member = Py_TYPE(found) == type && type->tp_descr_get == nullptr;
  if (!t.knowledge.stored_names.contains(name) && !t.Failed(Reason::kChanged)) {
    if (is_member && AssumeClassAttribute(t, type, "__get__") == nullptr)
      return FromLiteral(t, AssumeClassAttribute(t, type, name));
    if (Py_TYPE(found)->tp_descr_get != nullptr) return nullptr;
    if (Ref value = Assume(t, FixedObject(t, AsObject(type)).get(),
                           {.source = Source::kClassAttribute, .name = Intern(t, name)}))
      return value;
  }
  if (Py_TYPE(found)->tp_descr_get != nullptr) return nullptr;
  const Id owner = t.Constant(AsObject(type));
  return TakeFound(t,
                   CallReader(t, SEAMJIT_NATIVE(LoadClassData),
                              {owner, t.Constant(Intern(t, name))}, {"classes"}),
                   owner, {"classes"});
}

Ref ClassAttribute(Tracer& t, PyTypeObject* type, const std::string& name, const Ref& instance) {
  PyObject* found = _PyType_Lookup(type, Intern(t, name));
  if (found == nullptr) return nullptr;
  if (Py_TYPE(found)->tp_descr_get == nullptr && !PyCFunction_Check(found))
    return ClassData(t, type, name, found);
  return FromClass(t, type, AssumeClassAttribute(t, type, name), instance);
}

// Whether the metaclass leaves an attribute to the class.
bool MetaclassStaysOut(Tracer& t, PyTypeObject* type, const std::string& name) {
  PyTypeObject* metaclass = Py_TYPE(type);
  if (IsWrittenInPython(metaclass))
    t.Guard(HasType(t, t.Constant(AsObject(type)), metaclass), Reason::kType);
  PyObject* on_metaclass = AssumeClassAttribute(t, metaclass, name);
  return (on_metaclass == nullptr ||
          (Py_TYPE(on_metaclass)->tp_descr_set == nullptr &&
           PyType_HasFeature(Py_TYPE(on_metaclass), Py_TPFLAGS_IMMUTABLETYPE))) &&
         Wraps(AssumeClassAttribute(t, metaclass, "__getattribute__"),
               reinterpret_cast<void*>(PyType_Type.tp_getattro));
}

Ref NamedTupleItem(Tracer& t, const Ref& tuple, PyObject* getter) {
  const auto index =
      py::handle(getter).attr("__reduce__")()[py::int_(1)][py::int_(0)].cast<int64_t>();
  if (index < 0) return nullptr;
  if (tuple->Is(Form::kInstance))
    return index < std::ssize(tuple->items) ? UnboxResult(t, tuple->items[index]) : nullptr;
  const Id object = Box(t, tuple);
  t.Guard(t.Lt(t.Int(index), LoadField(t, object, offsets::kSize, Type::kI64, "i64")),
          Reason::kShape);
  return LoadSlot(t, t.Offset(t.PointerTo(object), t.Int(offsets::kTupleItems + (8 * index))),
                  object, {});
}

// The field that an enum's `name` or `value` stands for, or else the name itself.
std::string BehindEnumProperty(Tracer& t, PyTypeObject* type, const std::string& name) {
  if (name != "name" && name != "value") return name;
  auto* base = reinterpret_cast<PyTypeObject*>(py::module_::import("enum").attr("Enum").ptr());
  PyObject* usual = _PyType_Lookup(base, Intern(t, name));
  const bool is_usual = _PyType_Lookup(type, Intern(t, name)) == usual &&
                        AssumeClassAttribute(t, type, name) == usual;
  return is_usual ? "_" + name + "_" : name;
}

Ref InstanceAttribute(Tracer& t, PyTypeObject* type, const std::string& name) {
  const Ref instance = t.state.operands[0];
  PyObject* key = Intern(t, name);
  PyObject* on_class = _PyType_Lookup(type, key);
  if (name == "__class__") {
    return AssumeClassAttribute(t, type, name) == _PyType_Lookup(&PyBaseObject_Type, key)
               ? FromLiteral(t, AsObject(type))
               : nullptr;
  }
  if (on_class != nullptr &&
      std::string_view(Py_TYPE(on_class)->tp_name).ends_with("collections._tuplegetter") &&
      PyType_FastSubclass(type, Py_TPFLAGS_TUPLE_SUBCLASS)) {
    return NamedTupleItem(t, instance, AssumeClassAttribute(t, type, name));
  }
  const std::optional<InstanceField> field = FieldOf(t, type, name);
  if (instance->Is(Form::kInstance)) {
    const auto found = std::ranges::find(instance->fields, key, &InstanceField::name);
    if (found != instance->fields.end())
      return field == *found ? UnboxResult(t, instance->items[found - instance->fields.begin()])
                             : nullptr;
  } else if (field &&
             (on_class == nullptr || field->slot_offset != 0 || t.feedback().found_own_field)) {
    return LoadFieldOf(t, Box(t, instance), type, *field, name);
  }
  Ref shared = ClassAttribute(t, type, name, instance);
  if (shared) RequireNoField(t, instance, type, name);
  return shared;
}

Ref SuperAttribute(Tracer& t, const Value& super, const std::string& name) {
  auto* type = reinterpret_cast<PyTypeObject*>(super.constant);
  PyObject* found = AssumeIdentity(t, FixedObject(t, super.constant).get(),
                                   {.source = Source::kSuperAttribute,
                                    .name = Intern(t, name),
                                    .dict = super.items[0]->constant});
  return found != nullptr ? FromClass(t, type, found, super.items[1]) : nullptr;
}

bool Holds(const Ref& value, const Ref& part) {
  bool found = false;
  Walk(value, [&](const Ref& each) { found |= each == part; });
  return found;
}

void StoreInVirtual(Tracer& t, const Ref& instance, const InstanceField& field) {
  Value changed = *instance;
  const size_t position =
      std::ranges::find(changed.fields, field.name, &InstanceField::name) - changed.fields.begin();
  if (position == changed.fields.size()) {
    changed.fields.push_back(field);
    changed.items.emplace_back();
  }
  const Ref old = std::exchange(changed.items[position], t.state.operands.back());
  t.Replace(instance, Make(std::move(changed)));
  if (old) t.state.operands.push_back(old);  // It is dropped with them.
}

Ref StoreOnClass(Tracer& t, PyTypeObject* type, const std::string& name) {
  if (!IsWrittenInPython(type) || name.starts_with("__") ||
      !t.state.operands[1]->IsScalar(kNumbers) || !MetaclassStaysOut(t, type, name) ||
      !Wraps(AssumeClassAttribute(t, Py_TYPE(type), "__setattr__"),
             reinterpret_cast<void*>(PyType_Type.tp_setattro))) {
    return nullptr;
  }
  t.knowledge.Note(t.knowledge.stored_names, name);
  t.Settle();
  const Ids arguments = {t.Constant(AsObject(type)), t.Constant(Intern(t, name)),
                         Box(t, t.state.operands[1])};
  t.Guard(CallWriter(t, SEAMJIT_NATIVE(StoreClassNumber), arguments, {"classes"}), Reason::kDomain);
  NoteHeapWrite(t, false);
  return Dead();
}

}  // namespace

Ref LoadAttribute(Tracer& t, const std::string& name) {
  const Ref owner = t.state.operands[0];
  if (owner->Is(Form::kSuper)) return SuperAttribute(t, *owner, name);
  if (PyTypeObject* type = AsClass(*owner))
    return MetaclassStaysOut(t, type, name) ? ClassAttribute(t, type, name, nullptr) : nullptr;
  if (!HoldsAttributes(LikelyClassOf(t, 0)) || !ClassReader().GetsPlainly(LikelyClassOf(t, 0)) ||
      t.feedback().Failures(Reason::kDomain) > 0)
    return nullptr;
  PyTypeObject* type = ClassOf(t, 0);
  AssumingReader(t).GetsPlainly(type);
  t.spec.has_numeric_work = true;
  return InstanceAttribute(t, type, BehindEnumProperty(t, type, name));
}

Ref StoreAttribute(Tracer& t, const std::string& name) {
  if (PyTypeObject* type = AsClass(*t.state.operands[0])) return StoreOnClass(t, type, name);
  PyTypeObject* type = LikelyClassOf(t, 0);
  return HoldsAttributes(type) && AssumingReader(t).SetsPlainly(type) ? StoreField(t, 0, name)
                                                                      : nullptr;
}

Ref StoreField(Tracer& t, size_t instance, const std::string& name) {
  if (!HoldsAttributes(LikelyClassOf(t, instance))) return nullptr;
  PyTypeObject* type = ClassOf(t, instance);
  const std::optional<InstanceField> field = FieldOf(t, type, name);
  if (!field) return nullptr;
  t.spec.has_numeric_work = true;
  const Refs& operands = t.state.operands;
  if (operands[instance]->Is(Form::kInstance) && (field->slot_offset != 0 || field->index >= 0) &&
      t.slow_path == nullptr && !PyType_FastSubclass(type, Py_TPFLAGS_TUPLE_SUBCLASS) &&
      !Holds(operands.back(), operands[instance])) {
    StoreInVirtual(t, Ref(operands[instance]), *field);
    return Dead();
  }
  t.Settle();
  const Id object = Box(t, operands[instance]);
  const bool is_assignment = instance == 0;  // Only then has the executor looked at the instance.
  if (field->slot_offset != 0 || (field->index >= 0 && is_assignment && ExpectsValues(t, type))) {
    const Id address = AddressOfField(t, object, type, *field);
    const HeapParts parts = PartsOfField(name, false);
    if (field->slot_offset == 0)
      t.Guard(t.IsNonZero(t.AddressOf(LoadPart(t, address, object, 0, Type::kPtr, "ptr", parts))),
              Reason::kUnbound);
    StoreSlot(t, address, object, parts, operands.back());
    return Dead();
  }
  const Ids arguments = {object, t.Constant(field->name), t.Int(field->index),
                         Box(t, operands.back())};
  t.Guard(CallWriter(t, SEAMJIT_NATIVE(StoreOwnField), arguments, PartsOfField(name, true)),
          Reason::kDomain);
  NoteHeapWrite(t);
  return Dead();
}

}  // namespace seamjit::exec::specialize
