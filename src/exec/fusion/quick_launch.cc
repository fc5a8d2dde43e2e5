#include "exec/fusion/quick_launch.h"

namespace seamjit::exec::fusion {

void RememberLaunch(FusedLoop& loop, const interp::Word* words, const Space& space) {
  // Below both, a row is reduced in one run and a loop stays on one thread.
  constexpr int64_t kLongestRow = 1000;
  constexpr int64_t kMostWork = 50'000;
  QuickLaunch& quick = loop.quick;
  quick.kernel = nullptr;
  if (space.rank > 2 || loop.ufunc != nullptr || loop.calls_scipy || loop.needs_precision) return;
  const int64_t* target = space.arrays[0].strides;
  if (loop.reduces() && (loop.reduces_in_order() || target[space.inner()] != 0 ||
                         (space.rank == 2 && target[0] == 0)))
    return;
  quick.rows = space.rank == 2 ? space.extents[0] : 1;
  quick.length = space.extents[space.inner()];
  quick.longest = std::min(kLongestRow, kMostWork / loop.cost / quick.rows);
  if (quick.length > quick.longest) return;

  quick.gives_scalar = loop.reduces() && words[loop.rank].pointer == nullptr;
  quick.header.clear();
  quick.arrays.clear();
  const auto copy_axes = [&] {
    for (int axis = 0; axis < loop.rank; ++axis) quick.header.push_back((words++)->integer);
  };
  copy_axes();
  for (size_t i = 0; i < space.array_count; ++i) {
    const int64_t* strides = space.arrays[i].strides;
    quick.arrays.push_back({nullptr, space.rank == 2 ? strides[0] : 0, strides[space.inner()]});
    ++words;
    copy_axes();
  }
  quick.kernel = loop.latest_kernel;
}

}  // namespace seamjit::exec::fusion
