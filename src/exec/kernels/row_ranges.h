// Spreading independent rows over the thread pool.
#pragma once

#include <algorithm>

#include "exec/threads.h"

namespace seamjit::exec {

// Calls `body(first, end)` on ranges that cover the rows, in parallel if there are enough bytes.
template <typename Body>
void ForRowRanges(int64_t rows, int64_t bytes_per_row, const Body& body) {
  constexpr int64_t kBytesPerRange = int64_t{128} * 1024;
  const int64_t ranges = std::min(rows * bytes_per_row / kBytesPerRange, rows);
  if (ranges < 2) return body(0, rows);
  const int64_t size = (rows + ranges - 1) / ranges;
  ParallelFor((rows + size - 1) / size,
              [&](int64_t range) { body(range * size, std::min((range + 1) * size, rows)); });
}

}  // namespace seamjit::exec
