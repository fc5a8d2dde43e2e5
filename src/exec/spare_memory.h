// Memory that is held back for exits. One must rebuild Python's frames even when it is taken
// because memory has run out, or the user's handlers could not run. These need the GIL.
#pragma once

#include <cstddef>

namespace seamjit::exec {

void SetMemoryAside();
// False if there was none.
bool FreeSpareMemory();

// Whether small allocations of about this size in all would succeed. If not, frees what was set
// aside, so that they do.
bool HasMemoryToSpare(size_t bytes);

}  // namespace seamjit::exec
