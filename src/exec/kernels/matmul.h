// Products of NumPy float arrays, for the executor.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

// `a @ b`, which for these operands is also np.dot(a, b), as a new reference. Returns null, with no
// exception set, wherever NumPy must do it: other types or ranks, shapes that do not fit, or a
// result that is not finite (NumPy may warn).
PyObject* TryMatMul(PyObject* a, PyObject* b);

}  // namespace seamjit::exec
