// Putting arrays in the simple forms that precompiled kernels take. These throw NoNativeForm.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

std::vector<int> RowMajorPaces(int rank);
// The paces of an array whose rows along `axis` are dense, and follow each other in C order.
std::vector<int> PacesWithRowsAlong(int rank, int axis);

// A new array with these paces and the same elements.
Ref DenseCopy(Tracer& t, const Ref& array, const std::vector<int>& paces);
// The same, or the array itself if it is like that already.
Ref Dense(Tracer& t, const Ref& array, const std::vector<int>& paces);
// The elements in C order, as a dense vector that may be a view.
Ref DenseVector(Tracer& t, const Ref& array);

// The one axis that an argument names, from 0. Nothing unless it is a valid int.
std::optional<int> SingleAxis(Tracer& t, const Ref& axis, int rank);
// What the last kernel left in its first word.
Ref KernelInteger(Tracer& t);

}  // namespace seamjit::exec::specialize
