#include "exec/fusion/space.h"

namespace seamjit::exec::fusion {

int64_t Space::Size() const {
  int64_t size = 1;
  for (int axis = 0; axis < rank; ++axis) size *= extents[axis];
  return size;
}

void Space::Coalesce() {
  if (rank == 1) return;
  int kept = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] == 1 && (kept > 0 || axis < inner())) continue;
    const bool joins =
        kept > 0 && std::all_of(arrays, arrays + array_count, [&](const Array& array) {
          return array.strides[kept - 1] == array.strides[axis] * extents[axis];
        });
    const int target = joins ? kept - 1 : kept++;
    extents[target] = joins ? extents[target] * extents[axis] : extents[axis];
    for (size_t i = 0; i < array_count; ++i) arrays[i].strides[target] = arrays[i].strides[axis];
  }
  rank = kept;
}

void Space::Narrow(int axis, int64_t first, int64_t count) {
  extents[axis] = count;
  for (size_t i = 0; i < array_count; ++i) arrays[i].data += first * arrays[i].strides[axis];
}

void Space::SplitRows(int64_t runs, int64_t length) {
  const int axis = rank++ - 1;
  extents[axis] = runs;
  extents[axis + 1] = length;
  for (size_t i = 0; i < array_count; ++i) {
    arrays[i].strides[axis + 1] = arrays[i].strides[axis];
    arrays[i].strides[axis] *= length;
  }
}

void Space::MakeDense(size_t array, char* data, int64_t item_size) {
  arrays[array].data = data;
  for (int axis = rank; axis-- > 0; item_size *= extents[axis])
    arrays[array].strides[axis] = item_size;
}

}  // namespace seamjit::exec::fusion
