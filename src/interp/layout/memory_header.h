// What an ndarray and an np.void both say about the memory that they view.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

struct MemoryHeader {
  PyObject* dtype = nullptr;
  char* data = nullptr;
  int flags = 0;
  PyObject* base = nullptr;
  int rank = 0;
  const npy_intp* extents = nullptr;
  const npy_intp* strides = nullptr;

  [[nodiscard]] bool writable() const { return (flags & NPY_ARRAY_WRITEABLE) != 0; }
  [[nodiscard]] int64_t item_size() const {
    return PyDataType_ELSIZE(reinterpret_cast<PyArray_Descr*>(dtype));
  }
};

// `viewer` is an ndarray or an np.void.
inline MemoryHeader MemoryHeaderOf(PyObject* viewer) {
  if (PyArray_Check(viewer)) {
    auto* array = reinterpret_cast<PyArrayObject*>(viewer);
    return {reinterpret_cast<PyObject*>(PyArray_DESCR(array)),
            PyArray_BYTES(array),
            PyArray_FLAGS(array),
            PyArray_BASE(array),
            PyArray_NDIM(array),
            PyArray_DIMS(array),
            PyArray_STRIDES(array)};
  }
  const auto* record = reinterpret_cast<PyVoidScalarObject*>(viewer);
  return {reinterpret_cast<PyObject*>(record->descr), record->obval, record->flags, record->base};
}

}  // namespace seamjit::interp
