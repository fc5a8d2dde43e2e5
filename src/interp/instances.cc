#include "interp/instances.h"

#include "interp/instance_layout.h"

namespace seamjit::interp {

bool IsPlainClass(const PyTypeObject* type) {
  if (type->tp_finalize != nullptr || type->tp_del != nullptr || !IsWrittenInPython(type))
    return false;
  while (IsWrittenInPython(type)) type = type->tp_base;
  return type == &PyBaseObject_Type || type == &PyTuple_Type;
}

bool IsWeaklyReferenced(PyObject* object) {
  const Py_ssize_t offset = Py_TYPE(object)->tp_weaklistoffset;
  return offset != 0 && FieldAt<PyObject*>(object, offset) != nullptr;
}

}  // namespace seamjit::interp
