// Starts CPython without disturbing the application.
#pragma once

#include <filesystem>

namespace seamjit::host {

// The executable of an environment, which is given by its folder or by that executable. Throws
// Error unless it is of the version that this library was built for.
std::filesystem::path FindPython(const std::filesystem::path& environment);

// Leaves the GIL released. Reads no PYTHON variable, and keeps the locale and the signal handlers.
void StartPython(const std::filesystem::path& executable, bool write_bytecode);

}  // namespace seamjit::host
