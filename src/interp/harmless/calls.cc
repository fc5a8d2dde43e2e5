// Calls of a few builtins and of `math`, on arguments that they handle in C.
#include <algorithm>
#include <string_view>

#include "interp/harmless/exact_types.h"
#include "interp/harmless/harmless.h"

namespace seamjit::interp::harmless {
namespace {

using Arguments = std::span<PyObject* const>;

const PyModuleDef* ModuleDefinition(const char* name) {
  const py::module_ module = py::module_::import(name);
  return PyModule_Check(module.ptr()) ? PyModule_GetDef(module.ptr()) : nullptr;
}

const PyMethodDef* FindMethod(const PyMethodDef* table, std::string_view name) {
  for (; table->ml_name != nullptr; ++table) {
    if (table->ml_name == name) return table;
  }
  return nullptr;
}

const PyMethodDef* FindBuiltin(std::string_view name) {
  const PyModuleDef* builtins = ModuleDefinition("builtins");
  return builtins == nullptr ? nullptr : FindMethod(builtins->m_methods, name);
}

bool IsReal(PyObject* object) { return IsPythonReal(object) || IsFloat64(object); }

bool TypeAccepts(const PyTypeObject* type, Arguments arguments) {
  if (type == &PyRange_Type) return std::ranges::all_of(arguments, IsIndex);
  if (type == &PyZip_Type) return std::ranges::all_of(arguments, IsIterable);
  if (arguments.size() != 1) return false;
  if (type == &PyEnum_Type) return IsIterable(arguments[0]);
  return (type == &PyLong_Type || type == &PyFloat_Type || type == &PyBool_Type) &&
         (IsPythonReal(arguments[0]) || IsNumPyReal(arguments[0]));
}

}  // namespace

Calls::Calls()
    : len_(FindBuiltin("len")),
      abs_(FindBuiltin("abs")),
      min_(FindBuiltin("min")),
      max_(FindBuiltin("max")),
      append_(FindMethod(PyList_Type.tp_methods, "append")),
      math_(ModuleDefinition("math")) {}

bool Calls::Accepts(PyObject* callee, Arguments arguments) const {
  if (arguments.empty()) return false;
  if (PyType_CheckExact(callee)) {
    return TypeAccepts(reinterpret_cast<PyTypeObject*>(callee), arguments);
  }
  if (!PyCFunction_CheckExact(callee)) return false;
  const PyMethodDef* method = reinterpret_cast<PyCFunctionObject*>(callee)->m_ml;
  if (method == append_) return true;
  if (method == len_) return IsBuiltinContainer(arguments[0]) || PyArray_CheckExact(arguments[0]);
  if (method == abs_) return IsPlain(arguments[0]) || IsFloat64(arguments[0]);
  if (method == min_ || method == max_) {
    if (arguments.size() == 2) return AreComparable(arguments[0], arguments[1]);
    return std::ranges::all_of(arguments, IsPythonReal);
  }
  PyObject* self = PyCFunction_GET_SELF(callee);
  return math_ != nullptr && self != nullptr && PyModule_CheckExact(self) &&
         PyModule_GetDef(self) == math_ && std::ranges::all_of(arguments, IsReal);
}

PyObject* Calls::Call(PyObject* callee, Arguments arguments) const {
  if (!Accepts(callee, arguments)) return nullptr;
  return PyObject_Vectorcall(callee, arguments.data(), arguments.size(), nullptr);
}

}  // namespace seamjit::interp::harmless
