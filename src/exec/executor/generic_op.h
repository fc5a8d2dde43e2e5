// Does one generic op on objects, for the executor and for machine code alike.
#pragma once

#include "exec/program.h"

namespace seamjit::exec {

// Null, with nothing done and no exception set, unless the op is harmless or an Eigen kernel.
PyObject* TryWithoutFrame(Unit& unit, const Step& step, interp::Operands operands);

// Has CPython do the op under the user's frame. A helper that it calls runs as a graph.
PyObject* RunUnderFrame(Unit& unit, const Step& step, interp::Operands operands,
                        interp::Operands callers = {});

// Whether the executor may nest another graph.
bool MayRunHelper();

// Lets signal handlers and other threads run. False if one raised.
bool ServeInterrupts(Unit& unit, const Step& step);

}  // namespace seamjit::exec
