// Looks up __enter__ and __exit__ as `with` does: on the type, and before calling either.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// A Python function that gives a manager's two bound methods, or None if its type lacks either.
py::object ContextMethodsFunction();

// The same tuple, if binding the methods runs no user code. Otherwise null.
PyObject* PlainContextMethods(PyObject* manager);

}  // namespace seamjit::interp
