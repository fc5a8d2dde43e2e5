// Instances of classes that are written in Python.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// Whether it derives from `object` or `tuple` through Python classes alone, and has no finaliser.
bool IsPlainClass(const PyTypeObject* type);

bool IsWeaklyReferenced(PyObject* object);

}  // namespace seamjit::interp
