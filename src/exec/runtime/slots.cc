#include "exec/runtime/slots.h"

#include <array>
#include "exec/runtime/release.h"
#include "interp/instances.h"
#include "interp/kinds.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

bool MayBeReplacedByNumber(PyObject* old) {
  return old == nullptr || PyFloat_CheckExact(old) || PyLong_CheckExact(old) ||
         PyUnicode_CheckExact(old) || interp::KindOf(old) != interp::kOtherKind;
}

bool PutNumber(PyObject*& held, PyObject* number) {
  if (OrNoError(number) == nullptr) return false;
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

bool OverwriteInstance(void* slot, PyObject* type, int64_t places, bool has_slots, double a,
                       double b, double c, double d) {
  PyObject* old = *static_cast<PyObject**>(slot);
  const auto is_spare = [](PyObject* object, const void* kind) {
    return object != nullptr && Py_REFCNT(object) == 1 && Py_TYPE(object) == kind;
  };
  if (!is_spare(old, type) || interp::IsWeaklyReferenced(old)) return false;
  PyObject** values = has_slots ? &interp::FieldAt<PyObject*>(old, 8) : interp::ValuesOf(old);
  if (values == nullptr ||
      (!has_slots && interp::PackedInsertionOrder(values) != static_cast<uint64_t>(places)))
    return false;
  for (int64_t rest = places; rest != 0; rest >>= 8) {
    if (!is_spare(values[(rest & 0xff) - 1], &PyFloat_Type)) return false;
  }
  const std::array reals = {a, b, c, d};
  for (size_t i = 0; places != 0; places >>= 8)
    reinterpret_cast<PyFloatObject*>(values[(places & 0xff) - 1])->ob_fval = reals[i++];
  return true;
}

}  // namespace seamjit::exec
