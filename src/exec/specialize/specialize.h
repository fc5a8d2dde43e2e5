// Turns part of a generic graph into specialised graphs, for the types that it holds right now.
#pragma once

#include "exec/regions/region_spec.h"

namespace seamjit::exec {

// Throws interp::Unsupported past a limit.
RegionSpec Specialise(Unit& unit, const EntryPoint& entry, PyObject* const* registers);

// A call from C++. Tuples are flattened in both lists.
struct DirectSample {
  PyObject* function;
  const detail::Signature* signature;
  std::vector<interp::ValueType> types;
  std::vector<py::object> arrays;  // Null for anything else.
};
RegionSpec SpecialiseDirect(Unit& unit, const DirectSample& sample);

}  // namespace seamjit::exec
