// strict=True: a loop that needs Python on its usual path is an error.
#pragma once

#include "exec/program.h"

namespace seamjit::exec {

// At a loop's header. False, with FallbackError set, if its passes so far show that it needs
// Python.
bool CheckStrictLoop(Unit& unit, EntryPoint& loop, PyObject* const* registers);

// Whether the executor must still see more passes of a loop that compiling `entry` would hide.
bool AwaitsStrictCheck(const Unit& unit, const EntryPoint& entry);

// Sets FallbackError for a function that has no graph.
void RefuseFunction(PyObject* function, const std::string& why_not);

}  // namespace seamjit::exec
