// Decides what is worth compiling, and what is better left to the original function.
#pragma once

#include "exec/program.h"
#include "exec/settings.h"
#include "exec/thread_state.h"

namespace seamjit::exec {

// A function is compiled by this call at the latest, however little work it does.
constexpr int64_t kCallsToCompile = 200;

bool IsHot(const Unit& unit, const EntryPoint& entry, const ThreadState& thread);

// Adds a version for what the registers hold, or improves the one that takes them.
void Compile(Unit& unit, EntryPoint& entry, PyObject* const* registers, interp::Operands arguments,
             ThreadState& thread);

bool IsBypassed(const Unit& unit, interp::Operands arguments);

}  // namespace seamjit::exec
