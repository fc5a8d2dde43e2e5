// Works out, as a loop starts, which bytes each of its passes may write, and that no other pass
// uses them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exec/memory_span.h"
#include "interp/word.h"
#include "ir/threading/threaded_loop.h"

namespace seamjit::exec {

// Bytes whose two ends move steadily with the pass. A column is the same again in each row.
struct Stripe {
  MemorySpan first;
  MemorySpan step;
  int64_t rows = 1;
  int64_t pitch = 0;  // From row to row.

  [[nodiscard]] MemorySpan At(int64_t pass) const {
    return {first.begin + (pass * step.begin), first.end + (pass * step.end)};
  }
  // All that the passes from `begin` up to `end` cover, in the first row.
  [[nodiscard]] MemorySpan Hull(int64_t begin, int64_t end) const;
  [[nodiscard]] MemorySpan Whole(int64_t trips) const;
};

// Nothing if two passes may meet. If the loop can fail, every stripe lies within an array.
std::optional<std::vector<Stripe>> WrittenStripes(const ir::ThreadedLoop& loop,
                                                  std::span<const interp::Word> inputs,
                                                  int64_t trips);

}  // namespace seamjit::exec
