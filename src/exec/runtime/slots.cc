#include "exec/runtime/slots.h"

#include "exec/runtime/release.h"
#include "interp/kinds.h"
#include "interp/object_layout.h"

namespace seamjit::exec {
namespace {

bool MayBeReplacedByNumber(PyObject* old) {
  return old == nullptr || PyFloat_CheckExact(old) || PyLong_CheckExact(old) ||
         PyUnicode_CheckExact(old) || interp::KindOf(old) != interp::kOtherKind;
}

bool PutNumber(PyObject*& held, PyObject* number) {
  if (number == nullptr) {
    PyErr_Clear();
    return false;
  }
  Py_XDECREF(std::exchange(held, number));
  return true;
}

}  // namespace

bool StoreReal(void* slot, double value, PyObject* type) {
  PyObject*& held = *static_cast<PyObject**>(slot);
  if (!MayBeReplacedByNumber(held)) return false;
  auto* kind = reinterpret_cast<PyTypeObject*>(type);
  PyObject* number = kind == &PyFloat_Type ? PyFloat_FromDouble(value) : kind->tp_alloc(kind, 0);
  if (number != nullptr) reinterpret_cast<PyFloatObject*>(number)->ob_fval = value;
  return PutNumber(held, number);
}

bool StoreInteger(void* slot, int64_t value) {
  PyObject*& held = *static_cast<PyObject**>(slot);
  if (held != nullptr && PyLong_CheckExact(held) && Py_REFCNT(held) == 1 &&
      interp::TryOverwriteInt(held, value)) {
    return true;
  }
  return MayBeReplacedByNumber(held) && PutNumber(held, PyLong_FromLongLong(value));
}

bool StoreBoxedScalar(void* slot, PyObject* scalar) {
  PyObject*& held = *static_cast<PyObject**>(slot);
  const bool may_go = held == Py_True || held == Py_False || MayBeReplacedByNumber(held);
  return may_go && PutNumber(held, Py_NewRef(scalar));
}

void StoreObject(void* slot, PyObject* value) {
  DropReference(std::exchange(*static_cast<PyObject**>(slot), Py_NewRef(value)));
}

}  // namespace seamjit::exec
