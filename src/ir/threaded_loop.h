// What the thread-loops pass tells the runtime about a loop that threads may share.
#pragma once

#include <utility>
#include <vector>

#include "ir/footprint.h"
#include "ir/graph.h"

namespace seamjit::ir {

// The least estimated work, in ops, that repays waking other threads.
constexpr int64_t kLeastThreadedWork = 200'000;

// A worker's sums stay within this of 0. While the total does too, no partial sum overflows.
constexpr int64_t kLargestPartialSum = int64_t{1} << 61;

struct ThreadedLoop {
  // What a parameter of the loop's header is.
  enum class Role : uint8_t { kCounter, kLastValue, kSum };

  // The operands of rt.threads: these three, then `inputs`. It leaves the header's arguments for
  // the passes that remain in the first words.
  enum Operand : uint8_t { kIndex, kTrips, kEstimate, kFirstInput };

  // Runs the passes from word 0 up to word 1, and returns the header's arguments. Its sums start
  // at 0. It exits, with no snapshot, where the loop would have.
  Graph worker;
  std::vector<ValueId> inputs;  // The header's first arguments, then the loop's invariants.
  std::vector<Role> roles;
  std::vector<Footprint> footprints;
  // The footprints, a store's first, that must be shown apart before the loop is shared.
  std::vector<std::pair<size_t, size_t>> rivals;
  int64_t own_cost = 0;  // The ops of one pass, less those of inner loops.
  int32_t site = kNone;  // Of the header's safepoint, if it has one.
  bool can_fail = false;
  bool checks_sums = false;  // Whether any of its sums must not wrap.
  bool ignores_cost = false;
};

}  // namespace seamjit::ir
