#include "exec/known_callables.h"

#include <string>
#include <unordered_map>

namespace seamjit::exec {
namespace {

std::unordered_map<PyObject*, std::string>& Names() {
  static auto* names = new std::unordered_map<PyObject*, std::string>();
  return *names;
}

// The name that `value` was defined under in `module`, or None. A wrapper that copies a function's
// name does not have its type.
py::object GenuineName(py::handle value, const std::string& module, py::handle dispatcher_type) {
  if (PyObject_TypeCheck(value.ptr(), &PyUFunc_Type) != 0) {
    return module == "numpy" ? py::object(value.attr("__name__")) : py::none();
  }
  const bool is_static_type =
      PyType_Check(value.ptr()) &&
      !PyType_HasFeature(reinterpret_cast<PyTypeObject*>(value.ptr()), Py_TPFLAGS_HEAPTYPE);
  const bool is_numpy_function =
      PyFunction_Check(value.ptr()) && py::str(value.attr("__globals__").attr("get")("__name__"))
                                           .attr("startswith")("numpy.")
                                           .cast<bool>();
  if (!is_static_type && !is_numpy_function && !PyCFunction_Check(value.ptr()) &&
      !py::type::handle_of(value).is(dispatcher_type)) {
    return py::none();
  }
  const py::object home = py::getattr(value, "__module__", py::none());
  // From Python 3.15, `math` takes gcd and its like from a submodule.
  const bool is_home =
      home.equal(py::str(module)) || (module == "math" && home.equal(py::str("math.integer")));
  return is_home ? py::object(value.attr("__name__")) : py::none();
}

// Numba's prange is a class whose __new__ returns a range. Numba may be imported at any time.
bool IsNumbaPrange(PyObject* callable) {
  if (callable == nullptr || !Py_IS_TYPE(callable, &PyType_Type)) return false;
  const auto* type = reinterpret_cast<PyTypeObject*>(callable);
  if (std::string_view(type->tp_name) != "prange") return false;
  PyObject* home = PyDict_GetItemString(type->tp_dict, "__module__");
  return home != nullptr && PyUnicode_CheckExact(home) &&
         PyUnicode_CompareWithASCIIString(home, "numba.misc.special") == 0;
}

}  // namespace

void LoadKnownCallables() {
  const py::module_ builtins = py::module_::import("builtins");
  for (const auto& [type, method] :
       {std::pair("object", "__setattr__"), {"object", "__init__"}, {"tuple", "__new__"}}) {
    Names().emplace(py::object(builtins.attr(type).attr(method)).release().ptr(),
                    std::string(type) + "." + method);
  }
  const py::handle dispatcher_type = py::type::handle_of(py::module_::import("numpy").attr("dot"));
  for (const std::string module :
       {"builtins", "math", "cmath", "time", "numpy", "numpy.linalg", "_heapq", "_bisect"}) {
    const py::dict members = py::module_::import(module.c_str()).attr("__dict__");
    for (const auto [key, value] : members) {
      const py::object name = GenuineName(value, module, dispatcher_type);
      if (!name.equal(key)) continue;
      const std::string prefix = module == "builtins" ? "" : module + ".";
      Names().emplace(value.inc_ref().ptr(), prefix + name.cast<std::string>());
    }
  }
}

PyObject* CallableNamed(std::string_view name) {
  for (const auto& [callable, known] : Names()) {
    if (known == name) return callable;
  }
  return nullptr;
}

std::string_view NameOfCallable(PyObject* callable) {
  const auto found = Names().find(callable);
  if (found != Names().end()) return found->second;
  return IsNumbaPrange(callable) ? "numba.prange" : "";
}

}  // namespace seamjit::exec
