// Boolean masks, and the positions of an array's nonzero elements.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// Exits unless the mask has this shape.
void RequireMaskShape(Tracer& t, const Value& mask, const Ids& shape);
// As np.nonzero: one vector of positions for each axis.
Refs Nonzero(Tracer& t, const Ref& array);
// `array[mask]`, for a mask with as many axes as the array.
Ref Compress(Tracer& t, const Ref& array, const Ref& mask);
// `array[mask] = scalar` for such a mask, fused with it. False if that cannot be done.
bool FillWhere(Tracer& t, const Ref& array, const Ref& mask, const Ref& scalar);

// Comes after the three-argument np.where has been added.
void AddArrayMasks(LoweringTable& table);

}  // namespace seamjit::exec::specialize
