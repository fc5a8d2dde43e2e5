// Arrays that share another's memory and only rearrange its axes, and the attributes of arrays.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// Null where NumPy must do it.
Ref ArrayAttribute(Tracer& t, const Ref& array, const std::string& name);

// These take an array in memory. A segment must lie within the axis.
Ref Segment(Tracer& t, const Value& array, int axis, Id start, Id length);
Ref Diagonal(Tracer& t, const Value& matrix, Id offset);

void AddArrayViews(LoweringTable& table);

}  // namespace seamjit::exec::specialize
