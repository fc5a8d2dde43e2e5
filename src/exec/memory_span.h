// The bytes between an array's lowest and highest address.
#pragma once

#include <cstdint>

namespace seamjit::exec {

struct MemorySpan {
  intptr_t begin;
  intptr_t end;

  [[nodiscard]] bool Overlaps(MemorySpan other) const {
    return begin < other.end && other.begin < end;
  }
};

inline char* BytesAt(intptr_t address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline MemorySpan SpanOf(const void* data, int rank, const int64_t* extents, const int64_t* strides,
                         int64_t item_size) {
  const auto start = reinterpret_cast<intptr_t>(data);
  MemorySpan span{start, start + item_size};
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] == 0) return {0, 0};
    (strides[axis] < 0 ? span.begin : span.end) += (extents[axis] - 1) * strides[axis];
  }
  return span;
}

}  // namespace seamjit::exec
