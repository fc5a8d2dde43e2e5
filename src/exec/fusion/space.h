// The elements that a fused loop runs over, and where each of its arrays keeps them.
#pragma once

#include <algorithm>

#include "exec/fusion/fused_loop.h"
#include "exec/memory_span.h"
#include "interp/value_type.h"

namespace seamjit::exec::fusion {

// Only the used part is ever set or copied, since a launch on a few elements must be quick.
struct Space {
  static constexpr int kMaxAxes = interp::kMaxRank + 1;
  struct Array {
    char* data;
    int64_t strides[kMaxAxes];
  };

  Space(int rank, size_t array_count) : rank(rank), array_count(array_count) {}
  Space(const Space& other) : rank(other.rank), array_count(other.array_count) {
    std::copy_n(other.extents, rank, extents);
    std::copy_n(other.arrays, array_count, arrays);
  }
  Space& operator=(const Space&) = delete;

  [[nodiscard]] int inner() const { return rank - 1; }
  [[nodiscard]] int64_t Size() const;
  [[nodiscard]] MemorySpan SpanOf(size_t array, int64_t item_size) const {
    return exec::SpanOf(arrays[array].data, rank, extents, arrays[array].strides, item_size);
  }
  // Drops axes of length 1, and joins those that every array steps through evenly. One is left.
  void Coalesce();
  void Narrow(int axis, int64_t first, int64_t count);
  // Splits the innermost axis into `runs` runs of `length`.
  void SplitRows(int64_t runs, int64_t length);
  // Points an array at dense memory.
  void MakeDense(size_t array, char* data, int64_t item_size);

  // Calls `visit` on each two-dimensional slab, after pointing `tile` at it.
  template <typename Visit>
  void ForEachSlab(Tile& tile, const Visit& visit) const {
    const int outer = std::max(rank - 2, 0);
    tile.rows = rank > 1 ? extents[outer] : 1;
    tile.length = extents[inner()];
    for (size_t i = 0; i < array_count; ++i) {
      tile.arrays[i] = {arrays[i].data, rank > 1 ? arrays[i].strides[outer] : 0,
                        arrays[i].strides[inner()]};
    }
    int64_t index[kMaxAxes];
    std::fill_n(index, outer, 0);
    for (int axis = 0; axis >= 0;) {
      visit();
      for (axis = outer - 1; axis >= 0; --axis) {
        const int64_t step = ++index[axis] < extents[axis] ? 1 : 1 - extents[axis];
        for (size_t i = 0; i < array_count; ++i)
          tile.arrays[i].data += step * arrays[i].strides[axis];
        if (index[axis] < extents[axis]) break;
        index[axis] = 0;
      }
    }
  }

  int rank;
  size_t array_count;
  int64_t extents[kMaxAxes];
  Array arrays[kMaxArrays];
};

}  // namespace seamjit::exec::fusion
