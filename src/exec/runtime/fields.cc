#include "exec/runtime/fields.h"

#include "exec/runtime/release.h"
#include "interp/instances.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/table_layout.h"

namespace seamjit::exec {

void* LoadOwnField(PyObject* instance, PyObject* name, int64_t index) {
  PyObject* found = interp::FindField(instance, name, index);
  return found != interp::Unbound() ? found : nullptr;
}

bool LacksField(PyObject* instance, PyObject* name) {
  return interp::FindField(instance, name, -1) == nullptr;
}

bool StoreOwnField(Activation* activation, PyObject* instance, PyObject* name, int64_t index,
                   PyObject* value) {
  if (PyObject** values = interp::ValuesOf(instance)) {
    if (index < 0) return false;
    if (values[index] == nullptr) interp::NoteInserted(values, index);
    DropReference(std::exchange(values[index], Py_NewRef(value)));
    return true;
  }
  PyObject* dict = interp::DictOf(instance);
  PyObject* old = interp::FindField(instance, name, index);
  const auto reads_it = [&](const Input& input) {
    return input.path.name == name && (input.path.dict == dict || input.path.builtins == dict);
  };
  if (dict == nullptr || old == interp::Unbound() || interp::HasWatchers(dict) ||
      std::ranges::any_of(activation->spec.inputs, reads_it))
    return false;
  if (old != nullptr && Py_REFCNT(old) == 1 && PyFloat_CheckExact(old) &&
      PyFloat_CheckExact(value)) {
    reinterpret_cast<PyFloatObject*>(old)->ob_fval = PyFloat_AS_DOUBLE(value);
    return true;
  }
  Py_XINCREF(old);
  const bool stored = SucceededOrNoError(PyDict_SetItem(dict, name, value));
  DropReference(old);
  return stored;
}

void* LoadClassData(PyObject* type, PyObject* name) {
  PyObject* found = _PyType_Lookup(reinterpret_cast<PyTypeObject*>(type), name);
  return found != nullptr && Py_TYPE(found)->tp_descr_get == nullptr ? found : nullptr;
}

bool StoreClassNumber(PyObject* type, PyObject* name, PyObject* number) {
  PyObject* old = PyDict_GetItem(reinterpret_cast<PyTypeObject*>(type)->tp_dict, name);
  return old != nullptr && interp::KindOf(old) != interp::kOtherKind &&
         SucceededOrNoError(PyType_Type.tp_setattro(type, name, number));
}

int64_t InstancesAreOf(void* type, PyObject* wanted) {
  auto* own = static_cast<PyTypeObject*>(type);
  if (PyType_IsSubtype(own, reinterpret_cast<PyTypeObject*>(wanted)) != 0) return 1;
  static PyObject* const name = PyUnicode_InternFromString("__class__");
  static PyObject* const usual = _PyType_Lookup(&PyBaseObject_Type, name);
  return own->tp_getattro == PyObject_GenericGetAttr && _PyType_Lookup(own, name) == usual ? 0 : -1;
}

void* KeywordAt(PyObject* keywords, int64_t count, int64_t position, PyObject* name) {
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  Py_ssize_t next = 0;
  if (PyDict_GET_SIZE(keywords) != count) return nullptr;
  for (int64_t i = 0; i <= position; ++i) PyDict_Next(keywords, &next, &key, &value);
  return key == name ? value : nullptr;
}

}  // namespace seamjit::exec
