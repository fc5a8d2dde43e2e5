// The draws of np.random.Generator and np.random.RandomState.
#pragma once

#include "exec/runtime/random/draws.h"

namespace seamjit::exec {

void AddNumPyDraws(std::vector<Draw>& draws);

// Nothing for any other class, subclasses included.
std::optional<DrawLibrary> NumPyLibraryOf(const PyTypeObject* type);
// Finds the draw's function, and where its class keeps its state. False if either is not there.
bool PrepareNumPyDraw(Draw& draw);
py::object NewNumPyGenerator(const Draw& draw);
// Fills in the source's state. False if its lock is taken, or its bits do not come from NumPy.
bool OpenNumPyGenerator(DrawLibrary library, DrawSource& source);

}  // namespace seamjit::exec
