// Attributes that are plain data or plain methods.
#include <algorithm>
#include <array>
#include <string_view>

#include "interp/harmless/exact_types.h"
#include "interp/harmless/harmless.h"
#include "interp/instances.h"
#include "interp/layout/lazy_import.h"

namespace seamjit::interp::harmless {
namespace {

constexpr auto kArrayProperties =
    std::to_array<std::string_view>({"shape", "size", "ndim", "dtype", "T"});

// `on_type` is what `type` has under the name, or null.
bool IsData(PyTypeObject* type, PyObject* on_type) {
  return IsPlainData(on_type) || SlotOffset(type, on_type) != 0;
}

bool IsArrayProperty(PyObject* owner, PyObject* on_type) {
  if (!PyArray_CheckExact(owner) || !Py_IS_TYPE(on_type, &PyGetSetDescr_Type)) return false;
  const std::string_view name = reinterpret_cast<PyGetSetDescrObject*>(on_type)->d_getset->name;
  return std::ranges::find(kArrayProperties, name) != kArrayProperties.end();
}

}  // namespace

PyObject* GetAttribute(PyObject* owner, PyObject* name) {
  PyTypeObject* type = Py_TYPE(owner);
  PyObject* on_type = _PyType_Lookup(type, name);
  if (PyModule_CheckExact(owner) && on_type == nullptr) {
    return Py_XNewRef(UnlessLazy(PyDict_GetItemWithError(PyModule_GetDict(owner), name)));
  }
  if (type->tp_getattro != PyObject_GenericGetAttr) return nullptr;
  const bool is_safe = IsData(type, on_type) || PyFunction_Check(on_type) ||
                       Py_IS_TYPE(on_type, &PyMethodDescr_Type) || IsArrayProperty(owner, on_type);
  return is_safe ? PyObject_GenericGetAttr(owner, name) : nullptr;
}

PyObject* SetAttribute(PyObject* owner, PyObject* name, PyObject* value) {
  PyTypeObject* type = Py_TYPE(owner);
  if (type->tp_setattro != PyObject_GenericSetAttr || !IsData(type, _PyType_Lookup(type, name))) {
    return nullptr;
  }
  PyObject* old = PyObject_GenericGetAttr(owner, name);
  if (old == nullptr) return nullptr;
  Py_DECREF(old);  // The owner or its type still holds it.
  return IsSafeToDrop(old) ? NoneUnlessFailed(PyObject_GenericSetAttr(owner, name, value))
                           : nullptr;
}

}  // namespace seamjit::interp::harmless
