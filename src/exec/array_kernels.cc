#include "exec/array_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <new>

#include "exec/memory_span.h"
#include "interp/value_type.h"

namespace seamjit::exec {
namespace {

struct Strided {
  char* data;
  const int64_t* strides;
};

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
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + (i * to_stride), from + (i * from_stride), kSize);
    }
  }
}

void Copy(int64_t item_size, int rank, const int64_t* extents, Strided to, Strided from) {
  if (rank > 1) {
    for (int64_t i = 0; i < extents[0]; ++i) {
      Copy(item_size, rank - 1, extents + 1, {to.data + (i * to.strides[0]), to.strides + 1},
           {from.data + (i * from.strides[0]), from.strides + 1});
    }
    return;
  }
  constexpr std::array kBySize = {CopyRow<1>, CopyRow<2>, CopyRow<4>, CopyRow<8>, CopyRow<16>};
  kBySize[std::countr_zero(static_cast<uint64_t>(item_size))](extents[0], to.data, to.strides[0],
                                                              from.data, from.strides[0]);
}

bool CopyWithOverlap(int64_t item_size, int rank, const int64_t* extents, Strided to,
                     Strided from) {
  const bool is_one_run = rank == 1 && to.strides[0] == item_size && from.strides[0] == item_size;
  if (to.data == from.data && std::equal(to.strides, to.strides + rank, from.strides)) return true;
  if (is_one_run || !SpanOf(to.data, rank, extents, to.strides, item_size)
                         .Overlaps(SpanOf(from.data, rank, extents, from.strides, item_size))) {
    Copy(item_size, rank, extents, to, from);
    return true;
  }
  std::array<int64_t, interp::kMaxRank> strides = {};
  int64_t bytes = item_size;
  for (int axis = rank; axis-- > 0; bytes *= extents[axis]) strides[axis] = bytes;
  const std::unique_ptr<char[]> buffer(new (std::nothrow) char[bytes]);
  if (!buffer) return false;
  Copy(item_size, rank, extents, {buffer.get(), strides.data()}, from);
  Copy(item_size, rank, extents, to, {buffer.get(), strides.data()});
  return true;
}

}  // namespace

bool RunArrayKernel(ArrayKernel kernel, const interp::Word* words) {
  const int64_t item_size = words[0].integer;
  const auto rank = static_cast<int>(words[1].integer);
  char* target = static_cast<char*>(words[2].pointer);
  if (kernel == ArrayKernel::kCopy) {
    const int64_t* extents = &words[4].integer;
    return CopyWithOverlap(item_size, rank, extents, {target, extents + rank},
                           {static_cast<char*>(words[3].pointer), extents + (2L * rank)});
  }
  constexpr std::array<int64_t, interp::kMaxRank> kNoStrides = {};
  std::array<interp::Word, 2> item = {words[3], words[4]};
  const int64_t* extents = &words[5].integer;
  Copy(item_size, rank, extents, {target, extents + rank},
       {reinterpret_cast<char*>(item.data()), kNoStrides.data()});
  return true;
}

}  // namespace seamjit::exec
