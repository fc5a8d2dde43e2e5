// np.longlong, which is another class than np.int64 on Linux, and has no kind of its own.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

inline PyObject* NewLongLong(int64_t value) {
  PyObject* scalar = PyArrayScalar_New(LongLong);
  if (scalar == nullptr) {
    PyErr_Clear();
  } else {
    PyArrayScalar_ASSIGN(scalar, LongLong, value);
  }
  return scalar;
}

}  // namespace seamjit::exec
