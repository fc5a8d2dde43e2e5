#include "interp/error_state.h"

#include "interp/python.h"

namespace seamjit::interp {
namespace {

int AskNumPy() {
  const py::dict modes = py::module_::import("numpy").attr("geterr")();
  const auto ignored = [&](const char* name, int error) {
    return py::str("ignore").equal(py::object(modes[name])) ? error : 0;
  };
  return ignored("divide", kDivideError) | ignored("over", kOverflowError) |
         ignored("under", kUnderflowError) | ignored("invalid", kInvalidError);
}

}  // namespace

bool IgnoresErrors(int errors) try {
  // NumPy keeps the settings in an immutable capsule, so its identity stands for them.
  static PyObject* variable = nullptr;
  static PyObject* last_settings = nullptr;
  static int ignored = 0;
  if (variable == nullptr) {
    variable = py::object(py::module_::import("numpy._core.umath").attr("_extobj_contextvar"))
                   .release()
                   .ptr();
  }
  PyObject* found = nullptr;
  if (PyContextVar_Get(variable, nullptr, &found) < 0) throw py::error_already_set();
  const py::object settings = Steal(found);
  if (found != last_settings) {
    ignored = AskNumPy();
    Py_XSETREF(last_settings, Py_XNewRef(found));
  }
  return (ignored & errors) == errors;
} catch (py::error_already_set& error) {
  // Nothing is known to be ignored, so NumPy does the work. An interrupt must not be lost.
  if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
  return false;
}

}  // namespace seamjit::interp
