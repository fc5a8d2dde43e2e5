#include "exec/executor/switch_dispatch.h"

#include <algorithm>

namespace seamjit::exec {

PyObject* FindCase(PyObject* subject, std::span<const int64_t> cases) {
  if (!In(interp::KindOf(subject), kCaseKinds)) return PyLong_FromSize_t(cases.size() + 1);
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(subject, &overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) return nullptr;
  const auto found = overflow != 0 ? cases.end() : std::ranges::find(cases, value);
  return PyLong_FromSsize_t(found - cases.begin());
}

bool IsSpareArray(PyObject* object) {
  if (object == nullptr || !PyArray_CheckExact(object) || Py_REFCNT(object) != 1) return false;
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  return PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA) && PyArray_BASE(array) == nullptr &&
         !PyDataType_REFCHK(PyArray_DESCR(array)) &&
         reinterpret_cast<PyArrayObject_fields*>(object)->weakreflist == nullptr;
}

}  // namespace seamjit::exec
