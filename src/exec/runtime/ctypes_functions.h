// Calls the C function behind a ctypes object whose declared types are all numbers.
#pragma once

#include "interp/python.h"

#include <span>
#include <vector>

#include "interp/kinds.h"
#include "interp/word.h"

namespace seamjit::exec {

// The callable's types as they are now, packed. 0 if ctypes must make the call.
int64_t CSignatureOf(PyObject* callable);
// The dtype of the result, or kNoneKind, and then those of the parameters.
std::vector<interp::Kind> UnpackCSignature(int64_t signature);
int CParameterCount(int64_t signature);

// Without the GIL, as ctypes does. The arguments have their declared types already. Of the result,
// only as many bytes as its type has are defined.
interp::Word CallCFunction(PyObject* callable, int64_t signature, const interp::Word* arguments);

}  // namespace seamjit::exec
