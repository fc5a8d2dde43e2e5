#include "exec/specialize/objects/builtin_methods.h"

#include "exec/specialize/assumptions.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

PyTypeObject* TypeOfReceiver(const Value& receiver) {
  if (receiver.Is(Form::kCharacter)) return &PyUnicode_Type;
  if (receiver.Is(Form::kConstant)) return Py_TYPE(receiver.constant);
  if (receiver.Is(Form::kTuple) && receiver.constant == nullptr) return &PyTuple_Type;
  return receiver.Is(Form::kObject) ? reinterpret_cast<PyTypeObject*>(receiver.constant) : nullptr;
}

// Borrowed. Null unless the type has a method of that name, written in C.
PyObject* MethodDescriptor(PyTypeObject* type, PyObject* name) {
  PyObject* found = type != nullptr ? _PyType_Lookup(type, name) : nullptr;
  return found != nullptr && Py_IS_TYPE(found, &PyMethodDescr_Type) ? found : nullptr;
}

std::string NameOfDescriptor(PyObject* descriptor) {
  return std::string(PyDescr_TYPE(descriptor)->tp_name) + "." +
         reinterpret_cast<PyMethodDescrObject*>(descriptor)->d_method->ml_name;
}

// The same, if nothing can ever hide it.
PyObject* FixedDescriptor(PyTypeObject* type, PyObject* name) {
  PyObject* descriptor = MethodDescriptor(type, name);
  const bool is_fixed = descriptor != nullptr && type->tp_dictoffset == 0 &&
                        PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) != 0 &&
                        type->tp_getattro == PyObject_GenericGetAttr;
  return is_fixed ? descriptor : nullptr;
}

PyObject* NativeDescriptor(PyTypeObject* type, PyObject* name) {
  PyObject* descriptor = FixedDescriptor(type, name);
  return descriptor != nullptr && HasLowering(NameOfDescriptor(descriptor)) ? descriptor : nullptr;
}

// Of an object that has no native form.
PyObject* OpaqueDescriptor(const Value& receiver, PyObject* name) {
  return receiver.Is(Form::kObject) && !receiver.IsExactly(PyArray_Type)
             ? FixedDescriptor(TypeOfReceiver(receiver), name)
             : nullptr;
}

}  // namespace

Ref BuiltinMethod(Tracer& t, const Ref& receiver, const std::string& name) {
  PyTypeObject* type = TypeOfReceiver(*receiver);
  if (type == nullptr) return nullptr;
  PyObject* interned = Intern(t, name);
  return NativeDescriptor(type, interned) != nullptr ||
                 OpaqueDescriptor(*receiver, interned) != nullptr
             ? MakeGroup(Form::kMethod, {receiver}, interned)
             : nullptr;
}

void RecogniseBoundMethod(Tracer& t) {
  const Ref callee = t.state.operands[0];
  const Feedback::BoundMethod seen = t.feedback().SoleBoundMethod();
  if (!callee->Is(Form::kObject) || seen.definition == nullptr || t.Failed(Reason::kCallee)) return;
  PyObject* name = Intern(t, seen.definition->ml_name);
  PyObject* descriptor = NativeDescriptor(seen.receiver, name);
  if (descriptor == nullptr) return;

  const bool knows_its_class = (seen.definition->ml_flags & METH_METHOD) != 0;
  t.Guard(HasType(t, callee->object(), knows_its_class ? &PyCMethod_Type : &PyCFunction_Type),
          Reason::kCallee);
  const auto definition = [&](Id object, int64_t offset) {
    return t.AddressOf(LoadField(t, object, offset, Type::kPtr));
  };
  t.Guard(t.Eq(definition(callee->object(), offsetof(PyCFunctionObject, m_ml)),
               definition(t.Constant(descriptor), offsetof(PyMethodDescrObject, d_method))),
          Reason::kCallee);
  const Id self =
      LoadField(t, callee->object(), offsetof(PyCFunctionObject, m_self), Type::kObject);
  t.Guard(HasType(t, self, seen.receiver), Reason::kCallee);
  t.state.operands[0] =
      Make({{.form = Form::kMethod, .constant = name, .has_origin = true, .boxed = true},
            {callee->object()},
            {MakeObject(self, reinterpret_cast<PyObject*>(seen.receiver))}});
}

PyObject* UnboundDescriptor(const Value& callee) {
  return callee.Is(Form::kMethod) && !callee.has_origin
             ? OpaqueDescriptor(*callee.items[0], callee.constant)
             : nullptr;
}

std::string NameOfMethod(const Value& method) {
  if (!PyUnicode_CheckExact(method.constant)) return "";
  if (PyObject* descriptor = OpaqueDescriptor(*method.items[0], method.constant))
    return NameOfDescriptor(descriptor);
  if (PyObject* descriptor = MethodDescriptor(TypeOfReceiver(*method.items[0]), method.constant)) {
    if (std::string name = NameOfDescriptor(descriptor); HasLowering(name)) return name;
  }
  return "." + py::str(method.constant).cast<std::string>();
}

}  // namespace seamjit::exec::specialize
