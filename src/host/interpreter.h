// The life of the process's one interpreter.
#pragma once

#include <atomic>

#include "interp/python.h"
#include "seamjit/host.h"

namespace seamjit::host {

// Starts or joins the interpreter, and loads the compiler into it. One that we start is never
// finalised, because NumPy cannot be imported into a second.
void EnsureInterpreter(const HostOptions& options, const char* default_python);

extern std::atomic<bool> interpreter_is_running;

// False before the first Host, and once the application has begun to finalise Python.
inline bool IsRunning() { return interpreter_is_running.load(std::memory_order_acquire); }

[[noreturn]] void ThrowShutDown();

// The module that scripts import as `host`. Needs the GIL.
py::module_ HostModule();

}  // namespace seamjit::host
