#include "exec/specialize/arrays/dense_arrays.h"

#include <numeric>

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_reshaping.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/reductions.h"

namespace seamjit::exec::specialize {

std::vector<int> RowMajorPaces(int rank) {
  std::vector<int> paces(rank);
  std::iota(paces.rbegin(), paces.rend(), 1);
  return paces;
}

std::vector<int> PacesWithRowsAlong(int rank, int axis) {
  std::vector<int> paces = RowMajorPaces(rank);
  std::rotate(paces.begin() + axis, paces.end() - 1, paces.end());
  return paces;
}

Ref DenseCopy(Tracer& t, const Ref& array, const std::vector<int>& paces) {
  Ref copy = NewArray(t, array->dtype(), array->shape(), paces, false);
  Initialise(t, copy, array);
  return copy;
}

Ref Dense(Tracer& t, const Ref& array, const std::vector<int>& paces) {
  const Ref known = Resolved(t, array);
  const bool is_dense = known->Is(Form::kPending) || known->layout != Layout::kStrided;
  return is_dense && PacesOf(*known) == paces ? Evaluate(t, known) : DenseCopy(t, known, paces);
}

Ref DenseVector(Tracer& t, const Ref& array) {
  return DenseView(t, *Dense(t, array, RowMajorPaces(array->rank())), {SizeOf(t, array->shape())});
}

std::optional<int> SingleAxis(Tracer& t, const Ref& axis, int rank) {
  const auto mask = axis->IsScalar(Only(kInt)) ? AxesArgument(t, axis, rank) : std::nullopt;
  return mask ? std::optional(std::countr_zero(*mask)) : std::nullopt;
}

Ref KernelInteger(Tracer& t) {
  int word = 0;
  return t.ReadWords(ScalarType(Only(kInt64)), word);
}

}  // namespace seamjit::exec::specialize
