// The draws of random.Random, which are also the functions of the `random` module.
#pragma once

#include "exec/runtime/random/draws.h"

namespace seamjit::exec {

void AddPythonDraws(std::vector<Draw>& draws);

// The first call that gives true records the class, as the standard library defined it.
bool IsRandomClass(PyTypeObject* type);
// Whether nothing that the draws of this instance use has been replaced or shadowed since.
bool IsUnpatchedRandom(PyObject* generator);
// The instance's attributes, of which `gauss_next` is the only one. Borrowed, or null.
PyObject* AttributesOfRandom(PyObject* generator);
PyObject* SpareGaussName();

}  // namespace seamjit::exec
