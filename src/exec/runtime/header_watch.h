// Notices when Python reshapes, retypes or moves an array whose header machine code holds.
#pragma once

#include "exec/activation.h"

namespace seamjit::exec {

// `arrays` ends with a null. The arrays of the native calls in progress are watched too.
void RecordHeaders(Activation& activation, PyObject* const* arrays);
bool HeadersAreAsRecorded(const Activation& activation, PyObject* const* arrays);

}  // namespace seamjit::exec
