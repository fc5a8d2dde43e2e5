// Runs a function's plan: generic ops through CPython, switches, handlers and compiled regions.
#pragma once

#include "exec/program.h"

namespace seamjit::exec {

// A vectorcall of `function`, whose code `unit` was made from.
PyObject* CallGraph(Unit& unit, PyObject* function, PyObject* const* arguments,
                    size_t count_and_flag, PyObject* keywords);

}  // namespace seamjit::exec
