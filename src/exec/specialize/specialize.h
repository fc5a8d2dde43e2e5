// Turns part of a generic graph into specialised graphs, for the types that it holds right now.
#pragma once

#include "exec/region_spec.h"

namespace seamjit::exec {

// Throws interp::Unsupported past a limit.
RegionSpec Specialise(Unit& unit, const EntryPoint& entry, PyObject* const* registers);

}  // namespace seamjit::exec
