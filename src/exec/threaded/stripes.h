// Works out, as a loop starts, which bytes each of its passes may write, and that no other pass
// uses them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exec/memory_span.h"
#include "interp/word.h"
#include "ir/threaded_loop.h"

namespace seamjit::exec {

// Bytes whose two ends move steadily with the pass.
struct Stripe {
  MemorySpan first;
  MemorySpan step;

  [[nodiscard]] MemorySpan At(int64_t pass) const {
    return {first.begin + (pass * step.begin), first.end + (pass * step.end)};
  }
  // All that the passes from `begin` up to `end` cover.
  [[nodiscard]] MemorySpan Hull(int64_t begin, int64_t end) const;
};

// Nothing if two passes may meet. If the loop can fail, every stripe lies within an array.
std::optional<std::vector<Stripe>> WrittenStripes(const ir::ThreadedLoop& loop,
                                                  std::span<const interp::Word> inputs,
                                                  int64_t trips);

}  // namespace seamjit::exec
