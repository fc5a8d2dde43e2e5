// Runs a function's plan: generic ops through CPython, switches, handlers and compiled regions.
#pragma once

#include "exec/program.h"

namespace seamjit::exec {

// A vectorcall of `function`, whose code `unit` was made from.
PyObject* CallGraph(Unit& unit, PyObject* function, PyObject* const* arguments,
                    size_t count_and_flag, PyObject* keywords);

// A vectorcall of any callable. It may call back, so the C stack is checked first.
PyObject* CallOriginal(PyObject* function, PyObject* const* arguments, size_t count_and_flag,
                       PyObject* keywords);

// Compiles the whole function for such a call, with all that is known by now, and runs nothing.
void CompileForCall(Unit& unit, PyObject* function, interp::Operands arguments, PyObject* keywords);

}  // namespace seamjit::exec
