// np.longlong, which is another class than np.int64 on Linux, and has no kind of its own.
#pragma once

#include "exec/runtime/release.h"
#include "interp/python.h"

namespace seamjit::exec {

inline PyObject* NewLongLong(int64_t value) {
  PyObject* scalar = OrNoError(PyArrayScalar_New(LongLong));
  if (scalar != nullptr) PyArrayScalar_ASSIGN(scalar, LongLong, value);
  return scalar;
}

}  // namespace seamjit::exec
