// From 3.15, `lazy import` binds a placeholder. Reading it as a global or as a module's attribute
// runs the import, so such a read is CPython's to do.
#pragma once

#include "interp/python.h"

#if PY_VERSION_HEX >= 0x030F0000
extern "C" PyTypeObject PyLazyImport_Type;  // NOLINT(readability-identifier-naming)
#endif

namespace seamjit::interp {

// Null where Python has none.
inline const PyTypeObject* LazyImportType() {
#if PY_VERSION_HEX >= 0x030F0000
  return &PyLazyImport_Type;
#else
  return nullptr;
#endif
}

// The value that a module's dict holds, or null if that is a placeholder.
inline PyObject* UnlessLazy(PyObject* value) {
  return LazyImportType() != nullptr && value != nullptr && Py_TYPE(value) == LazyImportType()
             ? nullptr
             : value;
}

}  // namespace seamjit::interp
