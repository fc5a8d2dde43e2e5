// Runs as graphs the Python functions that an op reaches through a class or a functools.partial, so
// that they can be inlined later.
#pragma once

#include <functional>
#include <optional>

#include "exec/program.h"

namespace seamjit::exec {

// Nothing, with nothing done, if the op is no such call. Otherwise its result, or null with an
// exception set.
std::optional<PyObject*> TryIndirectCall(Unit& unit, const Step& step, interp::Operands operands);

// Gives what `action` does, under a Python frame that stands at the op.
PyObject* UnderFrameOf(Unit& unit, const Step& step, const std::function<PyObject*()>& action);

PyTypeObject* PartialType();

}  // namespace seamjit::exec
