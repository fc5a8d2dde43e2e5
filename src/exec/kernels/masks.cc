#include "exec/kernels/masks.h"

#include <array>
#include <bit>
#include <cstring>

#include "exec/kernels/argument_reader.h"
#include "interp/value_type.h"

namespace seamjit::exec {
namespace {

// Eight bytes, each reduced to 0 or 1. NumPy takes any byte but 0 to be true.
uint64_t EightFlags(const char* mask) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  uint64_t bytes = 0;
  std::memcpy(&bytes, mask, sizeof bytes);
  return ((((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits) >> 7U;
}

// Calls `visit(ordinal, position)` for true elements, and gives their number. Packing 64 into a
// word leaves one unpredictable branch for them all. Another thread may have changed the mask since
// it was counted, so no more than `most` are visited.
template <typename Visit>
int64_t ForEachTrue(const char* mask, int64_t size, int64_t most, Visit visit) {
  constexpr uint64_t kPacker = 0x0102040810204080;
  int64_t found = 0;
  int64_t start = 0;
  for (; start + 64 <= size; start += 64) {
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 64; i += 8)
      bits |= (EightFlags(mask + start + i) * kPacker) >> 56U << i;
    for (; bits != 0 && found < most; bits &= bits - 1)
      visit(found++, start + std::countr_zero(bits));
  }
  for (; start < size && found < most; ++start) {
    visit(found, start);
    found += mask[start] != 0 ? 1 : 0;
  }
  return found;
}

template <int64_t kSize>
int64_t CompressItems(const char* mask, int64_t size, int64_t count, char* target,
                      const char* source, int64_t stride) {
  return ForEachTrue(mask, size, count, [=](int64_t ordinal, int64_t position) {
    std::memcpy(target + (ordinal * kSize), source + (position * stride), kSize);
  });
}

}  // namespace

int64_t CountTrueKernel(interp::Word* words) {
  constexpr uint64_t kAdder = 0x0101010101010101;
  ArgumentReader reader(words);
  const char* mask = reader.Pointer();
  const int64_t size = reader.Integer();
  uint64_t count = 0;
  int64_t i = 0;
  for (; i + 8 <= size; i += 8) count += (EightFlags(mask + i) * kAdder) >> 56U;
  for (; i < size; ++i) count += mask[i] != 0 ? 1 : 0;
  words[0].integer = static_cast<int64_t>(count);
  return size / 8;
}

int64_t NonzeroKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const char* mask = reader.Pointer();
  const int64_t size = reader.Integer();
  const int64_t count = reader.Integer();
  auto* target = reader.Pointer<int64_t>();
  const int64_t rank = reader.Integer();
  const int64_t* extents = reader.Integers(rank);
  const int64_t last = rank - 1;
  std::array<int64_t, interp::kMaxRank> row = {};
  int64_t done = 0;
  for (int64_t start = 0; start < size; start += extents[last]) {
    int64_t* first = target + (done * rank);
    const int64_t found = ForEachTrue(
        mask + start, extents[last], count - done,
        [=](int64_t ordinal, int64_t column) { first[(ordinal * rank) + last] = column; });
    for (int64_t axis = 0; axis < last; ++axis) {
      for (int64_t i = 0; i < found; ++i) first[(i * rank) + axis] = row[axis];
    }
    done += found;
    for (int64_t axis = last - 1; axis >= 0; --axis) {
      if (++row[axis] < extents[axis]) break;
      row[axis] = 0;
    }
  }
  return done == count ? size : kKernelFailed;
}

int64_t CompressKernel(interp::Word* words) {
  constexpr std::array kBySize = {CompressItems<1>, CompressItems<2>, CompressItems<4>,
                                  CompressItems<8>, CompressItems<16>};
  ArgumentReader reader(words);
  const char* mask = reader.Pointer();
  const int64_t size = reader.Integer();
  const int64_t count = reader.Integer();
  char* target = reader.Pointer();
  const auto compress = kBySize[std::countr_zero(static_cast<uint64_t>(reader.Integer()))];
  const char* source = reader.Pointer();
  return compress(mask, size, count, target, source, reader.Integer()) == count ? size
                                                                                : kKernelFailed;
}

}  // namespace seamjit::exec
