// Recognises the builtin, math and NumPy functions that have native forms.
#pragma once

#include <string_view>

#include "interp/python.h"

namespace seamjit::exec {

// Records the genuine functions. One that a program has replaced by then stays unknown.
void LoadKnownCallables();

// Such as "abs", "math.sqrt" or "numpy.zeros"; empty for anything else.
std::string_view NameOfCallable(PyObject* callable);

// The reverse, borrowed, or null.
PyObject* CallableNamed(std::string_view name);

}  // namespace seamjit::exec
