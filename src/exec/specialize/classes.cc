#include "exec/specialize/classes.h"

#include "exec/specialize/assumptions.h"
#include "exec/specialize/objects.h"

namespace seamjit::exec::specialize {

void RefineOperands(Tracer& t, Opcode code) {
  Refs& operands = t.state.operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool is_stored =
        (code == Opcode::kPySetAttr && i == 1) || (code == Opcode::kPySetItem && i == 2);
    const bool is_passed_on = code == Opcode::kPyCall && i > 0 &&
                              !operands[0]->Is(Form::kConstant) && !operands[0]->Is(Form::kMethod);
    if (is_stored || is_passed_on) return;
    Value operand = *operands[i];
    if (!operand.Is(Form::kObject) || operand.constant != nullptr || operand.maybe_unbound)
      continue;
    const SeenOperand& seen = t.feedback().Operand(i);
    if (seen.constant && IsKnownByIdentity(seen.constant.ptr())) {
      t.Guard(IsObject(t, operand.object(), seen.constant.ptr()), Reason::kType);
      operands[i] = FromLiteral(t, seen.constant.ptr());
    } else if (PyTypeObject* type = seen.SoleType();
               type != nullptr && type != &PyArray_Type &&
               PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) && type != &PyModule_Type) {
      t.Guard(HasType(t, operand.object(), type), Reason::kType);
      operand.constant = reinterpret_cast<PyObject*>(type);
      operands[i] = Make(std::move(operand));
    }
  }
}

PyTypeObject* ClassOf(Tracer& t, size_t operand) {
  const Ref value = t.state.operands[operand];
  if (!value->Is(Form::kObject) || value->maybe_unbound) return nullptr;
  if (value->constant != nullptr) return reinterpret_cast<PyTypeObject*>(value->constant);
  PyTypeObject* type = t.feedback().Operand(operand).SoleType();
  if (type != nullptr) t.Guard(HasType(t, value->object(), type), Reason::kType);
  return type;
}

PyObject* AssumeClassAttribute(Tracer& t, PyTypeObject* type, const std::string& name) {
  PyObject* key = Intern(t, name);
  if (PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE)) return _PyType_Lookup(type, key);
  PyObject* found = AssumeIdentity(t, FixedObject(t, reinterpret_cast<PyObject*>(type)).get(),
                                   {.source = Source::kClassAttribute, .name = key});
  return found != Unbound() ? found : nullptr;
}

}  // namespace seamjit::exec::specialize
