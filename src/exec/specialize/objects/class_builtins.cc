#include "exec/specialize/objects/class_builtins.h"

#include "exec/runtime/fields.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/attributes.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

Id IsInstanceOfClass(Tracer& t, PyTypeObject* wanted) {
  const Ref value = t.state.operands[1];
  if (value->Is(Form::kScalar)) {
    Kinds kinds = 0;
    for (const Kind kind : Members(value->kinds))
      kinds |= PyType_IsSubtype(InfoOf(kind).type, wanted) != 0 ? Only(kind) : 0;
    return kinds == 0 || kinds == value->kinds ? t.Bool(kinds != 0) : HasKind(t, *value, kinds);
  }
  PyTypeObject* known =
      value->Is(Form::kObject) && value->constant == nullptr ? nullptr : LikelyClassOf(t, 1);
  if (value->Is(Form::kInstance) && known == wanted) return t.Bool(true);
  if (known != nullptr && PyType_HasFeature(known, Py_TPFLAGS_IMMUTABLETYPE)) {
    const int64_t answer = InstancesAreOf(known, reinterpret_cast<PyObject*>(wanted));
    return answer >= 0 ? t.Bool(answer == 1) : kNone;
  }
  if (!value->Is(Form::kInstance) && !value->Is(Form::kObject) && !value->Is(Form::kConstant))
    return kNone;
  const Id type = value->Is(Form::kInstance)
                      ? t.PointerTo(t.Constant(value->constant))
                      : LoadField(t, Box(t, value), offsets::kType, Type::kPtr);
  const Id answer = CallReader(t, SEAMJIT_NATIVE(InstancesAreOf),
                               {type, t.Constant(reinterpret_cast<PyObject*>(wanted))});
  t.Guard(t.Le(t.Int(0), answer), Reason::kDomain);
  return t.IsNonZero(answer);
}

Ref IsInstance(Tracer& t, const Arguments& arguments) {
  if (!arguments.ArePositional(2, 2)) return nullptr;
  const Ref classes = arguments.values[1];
  PyObject* usual_check = AssumeClassAttribute(t, &PyType_Type, "__instancecheck__");
  Id is_any = t.Bool(false);
  for (const Ref& each : classes->Is(Form::kTuple) ? classes->items : Refs{classes}) {
    PyTypeObject* wanted = AsClass(*each);
    if (wanted == nullptr ||
        AssumeClassAttribute(t, Py_TYPE(wanted), "__instancecheck__") != usual_check)
      return nullptr;
    const Id is_this = IsInstanceOfClass(t, wanted);
    if (is_this == kNone) return nullptr;
    is_any = t.Or(is_any, is_this);
  }
  return MakeScalar(t, kBool, is_any);
}

Ref TypeOfValue(Tracer& t, const Arguments& arguments) {
  if (!arguments.ArePositional(1, 1)) return nullptr;
  const Ref value = arguments.values[0];
  if (value->Is(Form::kScalar) && !IsSingle(value->kinds)) return nullptr;
  if (PyTypeObject* type = ClassOf(t, 1)) return FromLiteral(t, reinterpret_cast<PyObject*>(type));
  return value->Is(Form::kObject)
             ? MakeObject(LoadField(t, value->object(), offsets::kType, Type::kObject))
             : nullptr;
}

Ref Super(Tracer& t, const Arguments& arguments) {
  PyTypeObject* start = arguments.ArePositional(2, 2) ? AsClass(*arguments.values[0]) : nullptr;
  PyTypeObject* type = start != nullptr ? LikelyClassOf(t, 2) : nullptr;
  if (type == nullptr || !IsWrittenInPython(type) ||
      PyType_FastSubclass(type, Py_TPFLAGS_TYPE_SUBCLASS) || PyType_IsSubtype(type, start) == 0)
    return nullptr;
  AssumeIdentity(t, FixedObject(t, reinterpret_cast<PyObject*>(ClassOf(t, 2))).get(),
                 {.source = Source::kMember, .index = offsetof(PyTypeObject, tp_mro)});
  return MakeGroup(Form::kSuper, arguments.values, reinterpret_cast<PyObject*>(type));
}

// What a frozen dataclass sets its fields with.
Ref SetPlainly(Tracer& t, const Arguments& arguments) {
  PyObject* name = arguments.ArePositional(3, 3) ? arguments.values[1]->literal : nullptr;
  PyTypeObject* type =
      name != nullptr && PyUnicode_CheckExact(name) ? LikelyClassOf(t, 1) : nullptr;
  if (type == nullptr || !IsPlainClass(type) || !StoreField(t, 1, py::str(name))) return nullptr;
  return FromLiteral(t, Py_None);
}

// What a named tuple is made with.
Ref NewTuple(Tracer& t, const Arguments& arguments) {
  PyTypeObject* type = arguments.ArePositional(2, 2) ? AsClass(*arguments.values[0]) : nullptr;
  if (type == nullptr || !arguments.values[1]->Is(Form::kTuple) || !IsPlainClass(type) ||
      !PyType_FastSubclass(type, Py_TPFLAGS_TUPLE_SUBCLASS))
    return nullptr;
  AssumeClassAttribute(t, type, "__del__");
  return MakeGroup(Form::kInstance, arguments.values[1]->items, reinterpret_cast<PyObject*>(type));
}

}  // namespace

void AddClassBuiltins(LoweringTable& table) {
  table["isinstance"] = IsInstance;
  table["type"] = TypeOfValue;
  table["super"] = Super;
  table["object.__setattr__"] = SetPlainly;
  table["tuple.__new__"] = NewTuple;
  table["object.__init__"] = [](Tracer& t, const Arguments& arguments) {
    return arguments.ArePositional(1, 1) ? FromLiteral(t, Py_None) : nullptr;
  };
}

}  // namespace seamjit::exec::specialize
