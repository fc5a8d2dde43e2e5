// Changes of shape and of memory order, which are views where NumPy's are and copies elsewhere.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// Whether the array, which may be pending, is known to be C-contiguous.
bool IsInCOrder(const Value& array);
// NumPy's flag for an array in memory, which ignores axes of length 1 and holds if it is empty.
Id ContiguityFlag(Tracer& t, const Value& array, Layout layout);
// Whether the order of its axes in memory is known, and none of them is broadcast.
bool HasPlainPaces(const Value& array);

// A view of a C-contiguous array with another shape of the same size.
Ref DenseView(Tracer& t, const Value& array, const Ids& shape);
// A new array in the order that NumPy names "C", "F" or "K". Null for any other.
Ref CopyInOrder(Tracer& t, const Ref& array, Kind dtype, const std::string& order);

void AddArrayReshaping(LoweringTable& table);

}  // namespace seamjit::exec::specialize
