#include "exec/kernels/array_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>
#include <numeric>

#include "exec/memory_span.h"
#include "exec/threads.h"
#include "interp/value_type.h"

namespace seamjit::exec {
namespace {

constexpr int64_t kBytesPerPiece = int64_t{128} * 1024;
using Axes = std::array<int64_t, interp::kMaxRank + 1>;

template <int64_t kSize>
void CopyRow(int64_t count, char* to, int64_t to_stride, const char* from, int64_t from_stride) {
  using Item = std::array<char, kSize>;
  if (to_stride == kSize && from_stride == kSize) {
    std::memmove(to, from, count * kSize);
  } else if (to_stride == kSize && from_stride == 0) {
    const Item item = *reinterpret_cast<const Item*>(from);
    if (item == Item{}) {
      std::memset(to, 0, count * kSize);
    } else {
      std::fill_n(reinterpret_cast<Item*>(to), count, item);
    }
  } else {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + (i * to_stride), from + (i * from_stride), kSize);
  }
}

int64_t CountOf(int rank, const int64_t* extents) {
  return std::accumulate(extents, extents + rank, int64_t{1}, std::multiplies());
}

// Walks the target's memory in order, and joins the axes that both sides step through evenly.
void CopyInMemoryOrder(int64_t item_size, int rank, const int64_t* extents, Strided to,
                       Strided from) {
  std::array<int, interp::kMaxRank> order = {};
  std::iota(order.begin(), order.begin() + rank, 0);
  std::partial_sort(order.begin(), order.begin() + rank, order.begin() + rank, [&](int a, int b) {
    return std::abs(to.strides[a]) > std::abs(to.strides[b]);
  });
  Axes joined = {1};
  Axes to_strides = {item_size};
  Axes from_strides = {item_size};
  int kept = 0;
  for (const int axis : std::span(order).first(rank)) {
    if (extents[axis] == 1) continue;
    const bool joins = kept > 0 && to_strides[kept - 1] == to.strides[axis] * extents[axis] &&
                       from_strides[kept - 1] == from.strides[axis] * extents[axis];
    const int target = joins ? kept - 1 : kept++;
    joined[target] = (joins ? joined[target] : 1) * extents[axis];
    to_strides[target] = to.strides[axis];
    from_strides[target] = from.strides[axis];
  }
  CopyInParallel(item_size, std::max(kept, 1), joined.data(), {to.data, to_strides.data()},
                 {from.data, from_strides.data()});
}

}  // namespace

void CopyElements(int64_t item_size, int rank, const int64_t* extents, Strided to, Strided from) {
  constexpr std::array kBySize = {CopyRow<1>, CopyRow<2>, CopyRow<4>, CopyRow<8>, CopyRow<16>};
  const auto copy_row = kBySize[std::countr_zero(static_cast<uint64_t>(item_size))];
  if (rank == 1) return copy_row(extents[0], to.data, to.strides[0], from.data, from.strides[0]);
  const int64_t row_bytes = extents[1] * item_size;
  if (rank == 2 && to.strides[0] == row_bytes && from.strides[0] == row_bytes &&
      to.strides[1] == item_size && from.strides[1] == item_size) {
    std::memcpy(to.data, from.data, extents[0] * row_bytes);
    return;
  }
  for (int64_t i = 0; i < extents[0]; ++i) {
    CopyElements(item_size, rank - 1, extents + 1, {to.data + (i * to.strides[0]), to.strides + 1},
                 {from.data + (i * from.strides[0]), from.strides + 1});
  }
}

void CopyInParallel(int64_t item_size, int rank, const int64_t* extents, Strided to, Strided from) {
  const int64_t pieces = std::min(CountOf(rank, extents) * item_size / kBytesPerPiece, extents[0]);
  if (pieces < 2) return CopyElements(item_size, rank, extents, to, from);
  ParallelFor(pieces, [&](int64_t piece) {
    const int64_t first = extents[0] * piece / pieces;
    Axes part = {};
    std::copy_n(extents, rank, part.begin());
    part[0] = (extents[0] * (piece + 1) / pieces) - first;
    CopyElements(item_size, rank, part.data(), {to.data + (first * to.strides[0]), to.strides},
                 {from.data + (first * from.strides[0]), from.strides});
  });
}

int64_t CopyKernel(interp::Word* words) {
  const int64_t item_size = words[0].integer;
  const auto rank = static_cast<int>(words[1].integer);
  const int64_t* extents = &words[4].integer;
  const Strided to = {static_cast<char*>(words[2].pointer), extents + rank};
  const Strided from = {static_cast<char*>(words[3].pointer), extents + (2L * rank)};
  const int64_t count = CountOf(rank, extents);
  if (count == 0 ||
      (to.data == from.data && std::equal(to.strides, to.strides + rank, from.strides)))
    return 0;
  const bool is_one_run = rank == 1 && to.strides[0] == item_size && from.strides[0] == item_size;
  const bool overlaps = SpanOf(to.data, rank, extents, to.strides, item_size)
                            .Overlaps(SpanOf(from.data, rank, extents, from.strides, item_size));
  // NumPy copies such vectors with no buffer, so that what it reads may already be overwritten.
  if (overlaps && rank == 1 && to.strides[0] != from.strides[0] &&
      (to.strides[0] < 0) == (from.strides[0] < 0) && from.strides[0] != 0)
    return kKernelFailed;
  if (is_one_run && (overlaps || count * item_size < kBytesPerPiece)) {
    std::memmove(to.data, from.data, count * item_size);
  } else if (!overlaps) {
    CopyInMemoryOrder(item_size, rank, extents, to, from);
  } else {
    Axes strides = {};
    int64_t bytes = item_size;
    for (int axis = rank; axis-- > 0; bytes *= extents[axis]) strides[axis] = bytes;
    const std::unique_ptr<char[]> buffer(new (std::nothrow) char[bytes]);
    if (!buffer) return kKernelFailed;
    CopyInParallel(item_size, rank, extents, {buffer.get(), strides.data()}, from);
    CopyInParallel(item_size, rank, extents, to, {buffer.get(), strides.data()});
  }
  return count;
}

int64_t FillKernel(interp::Word* words) {
  constexpr Axes kNoStrides = {};
  const int64_t item_size = words[0].integer;
  const auto rank = static_cast<int>(words[1].integer);
  const int64_t* extents = &words[5].integer;
  const int64_t count = CountOf(rank, extents);
  std::array<interp::Word, 2> item = {words[3], words[4]};
  if (count != 0) {
    CopyInMemoryOrder(item_size, rank, extents,
                      {static_cast<char*>(words[2].pointer), extents + rank},
                      {reinterpret_cast<char*>(item.data()), kNoStrides.data()});
  }
  return count;
}

}  // namespace seamjit::exec
