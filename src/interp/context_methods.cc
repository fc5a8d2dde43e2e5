#include "interp/context_methods.h"

#include <array>

namespace seamjit::interp {
namespace {

enum ContextMethod : uint8_t { kEnterMethod, kExitMethod };

py::object FindOnType(PyObject* manager, ContextMethod method) {
  static std::array<PyObject*, 2> names = {};
  PyObject*& name = names[method];
  if (name == nullptr)
    name = PyUnicode_InternFromString(method == kEnterMethod ? "__enter__" : "__exit__");
  return name != nullptr ? Borrow(_PyType_Lookup(Py_TYPE(manager), name)) : py::object();
}

py::object Bind(const py::object& method, PyObject* manager) {
  const descrgetfunc get = Py_TYPE(method.ptr())->tp_descr_get;
  if (get == nullptr) return method;
  return Steal(get(method.ptr(), manager, reinterpret_cast<PyObject*>(Py_TYPE(manager))));
}

bool IsPlainMethod(const py::object& method) {
  return method &&
         (PyFunction_Check(method.ptr()) || Py_IS_TYPE(method.ptr(), &PyMethodDescr_Type));
}

PyObject* ContextMethods(PyObject* /*self*/, PyObject* manager) {
  const py::object enter = FindOnType(manager, kEnterMethod);
  const py::object exit = FindOnType(manager, kExitMethod);
  if (!enter || !exit) return PyErr_Occurred() != nullptr ? nullptr : Py_NewRef(Py_None);
  const py::object bound_enter = Bind(enter, manager);
  if (!bound_enter) return nullptr;
  const py::object bound_exit = Bind(exit, manager);
  return bound_exit ? PyTuple_Pack(2, bound_enter.ptr(), bound_exit.ptr()) : nullptr;
}

}  // namespace

py::object ContextMethodsFunction() {
  static PyMethodDef definition = {"context_methods", ContextMethods, METH_O, nullptr};
  PyObject* function = PyCFunction_New(&definition, nullptr);
  if (function == nullptr) throw py::error_already_set();
  return Steal(function);
}

PyObject* PlainContextMethods(PyObject* manager) {
  const bool is_plain = IsPlainMethod(FindOnType(manager, kEnterMethod)) &&
                        IsPlainMethod(FindOnType(manager, kExitMethod));
  return is_plain ? ContextMethods(nullptr, manager) : nullptr;
}

}  // namespace seamjit::interp
