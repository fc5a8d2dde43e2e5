// A script's globals, as C++ reads and sets them.
#pragma once

#include <string>

#include "host/script_state.h"

namespace seamjit::host {

// Needs the GIL. Raises NameError if the script has no such global.
py::object GlobalOf(const ScriptState& script, const std::string& name);

}  // namespace seamjit::host
