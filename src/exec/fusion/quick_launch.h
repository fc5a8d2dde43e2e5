// Runs a small fused loop again with none of the planning, if its arrays lie as they did last time.
#pragma once

#include "exec/fusion/fused_loop.h"
#include "exec/fusion/space.h"

namespace seamjit::exec::fusion {

// After a clean launch from `words`, which took one call of a kernel over the coalesced `space`.
void RememberLaunch(FusedLoop& loop, const interp::Word* words, const Space& space);

// The work done, or 0 if the loop must be launched in full. Writes nothing that is visible.
inline int64_t TryQuickLaunch(const FusedLoop& loop, interp::Word* words) {
  const QuickLaunch& quick = loop.quick;
  if (quick.kernel == nullptr) return 0;
  const int rank = loop.rank;
  const int64_t* expected = quick.header.data();
  const interp::Word* word = words;
  Tile tile;
  tile.rows = quick.rows;
  tile.length = rank == 1 ? word->integer : quick.length;
  if (tile.length <= 0 || tile.length > quick.longest) return 0;
  const auto matches = [&] {
    int64_t difference = 0;
#pragma GCC unroll 1
    for (int axis = 0; axis < rank; ++axis) difference |= (word++)->integer ^ *expected++;
    return difference == 0;
  };
  if (!matches() && rank > 1) return 0;
  Tile::Array* array = tile.arrays;
  for (const Tile::Array& before : quick.arrays) {
    *array++ = {static_cast<char*>((word++)->pointer), before.row_stride, before.stride};
    if (!matches()) return 0;
  }
  interp::Word total = {};
  if (quick.gives_scalar) tile.arrays[0].data = reinterpret_cast<char*>(&total);
  tile.scalars = word;
  if (!quick.kernel(&tile)) return 0;
  words[0] = total;
  return tile.rows * tile.length * loop.cost;
}

}  // namespace seamjit::exec::fusion
