#include "interp/intrinsics.h"

#include <array>
#include <cmath>

#include "interp/raised.h"

namespace seamjit::interp {
namespace {

PyObject* IsUnchangedFunction(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  PyObject* callee = arguments[0];
  if (count > 4) {
    if (!PyMethod_Check(callee) || PyMethod_GET_SELF(callee) != arguments[4]) Py_RETURN_FALSE;
    callee = PyMethod_GET_FUNCTION(callee);
  }
  PyObject* function = arguments[1];
  PyObject* defaults = arguments[3] != Py_None ? arguments[3] : nullptr;
  return PyBool_FromLong(static_cast<long>(callee == function &&
                                           PyFunction_GET_CODE(function) == arguments[2] &&
                                           PyFunction_GET_DEFAULTS(function) == defaults));
}

PyObject* LeaveGenerator(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*n*/) {
  PyObject* stop = arguments[0];
  if (PyErr_GivenExceptionMatches(stop, PyExc_StopIteration) == 0) Py_RETURN_NONE;
  py::object traceback = Steal(PyException_GetTraceback(stop));
  for (long frames = PyLong_AsLong(arguments[1]); frames > 0 && traceback; --frames) {
    traceback = Borrow(reinterpret_cast<PyObject*>(
        reinterpret_cast<PyTracebackObject*>(traceback.ptr())->tb_next));
  }
  PyException_SetTraceback(stop, traceback ? traceback.ptr() : Py_None);
  const py::object error =
      Steal(PyObject_CallFunction(PyExc_RuntimeError, "s", "generator raised StopIteration"));
  if (!error) return nullptr;
  PyException_SetCause(error.ptr(), Py_NewRef(stop));
  PyException_SetContext(error.ptr(), Py_NewRef(stop));
  Reraise(error.ptr());
  return nullptr;
}

bool FitsCLong(PyObject* object) {
  int overflow = 1;
  if (PyLong_Check(object)) PyLong_AsLongAndOverflow(object, &overflow);
  return overflow == 0;
}

PyObject* SettleSum(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*n*/) {
  PyObject* total = arguments[0];
  const double error = PyFloat_AS_DOUBLE(arguments[1]);
  PyObject* item = arguments[2];
  if (error == 0 || !std::isfinite(error) || PyFloat_CheckExact(item) || FitsCLong(item)) {
    return Py_NewRef(total);
  }
  return PyFloat_FromDouble(PyFloat_AS_DOUBLE(total) + error);
}

PyObject* CompensateSum(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*n*/) {
  PyObject* total = arguments[0];
  PyObject* error = arguments[1];
  PyObject* item = arguments[2];
  PyObject* next = arguments[3];
  if (PyFloat_CheckExact(total) && PyFloat_CheckExact(item)) {
    const double a = PyFloat_AS_DOUBLE(total);
    const double b = PyFloat_AS_DOUBLE(item);
    const double sum = PyFloat_AS_DOUBLE(next);
    const double lost = std::fabs(a) >= std::fabs(b) ? (a - sum) + b : (b - sum) + a;
    return PyFloat_FromDouble(PyFloat_AS_DOUBLE(error) + lost);
  }
  bool goes_on = PyFloat_CheckExact(total) && FitsCLong(item);
  if (PyLong_CheckExact(total)) {
    const bool is_int = PyLong_CheckExact(item) || PyBool_Check(item);
    goes_on = PyFloat_CheckExact(next) || (is_int && FitsCLong(item) && FitsCLong(next));
  }
  return goes_on ? Py_NewRef(error) : PyFloat_FromDouble(NAN);
}

PyMethodDef FastCallNamed(const char* name,
                          PyObject* (*function)(PyObject*, PyObject* const*, Py_ssize_t)) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(function)), METH_FASTCALL,
          nullptr};
}

// In the order of the enum.
std::array<PyMethodDef, 4>& IntrinsicDefinitions() {
  static std::array definitions = {FastCallNamed("is_unchanged", IsUnchangedFunction),
                                   FastCallNamed("leave_generator", LeaveGenerator),
                                   FastCallNamed("settle_sum", SettleSum),
                                   FastCallNamed("compensate_sum", CompensateSum)};
  return definitions;
}

std::array<PyObject*, 4> intrinsic_functions = {};

}  // namespace

py::handle FunctionOf(Intrinsic intrinsic) {
  const auto index = static_cast<size_t>(intrinsic);
  PyObject*& function = intrinsic_functions[index];
  if (function == nullptr) function = PyCFunction_New(&IntrinsicDefinitions()[index], nullptr);
  if (function == nullptr) throw py::error_already_set();
  return function;
}

std::optional<Intrinsic> IntrinsicOf(PyObject* function) {
  for (size_t index = 0; index < intrinsic_functions.size(); ++index) {
    if (intrinsic_functions[index] == function) return static_cast<Intrinsic>(index);
  }
  return std::nullopt;
}

}  // namespace seamjit::interp
