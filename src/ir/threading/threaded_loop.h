// What the thread-loops pass tells the runtime about a loop that threads may share.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "ir/threading/footprint.h"

namespace seamjit::ir {

// The least estimated work, in ops, that repays waking other threads.
constexpr int64_t kLeastThreadedWork = 200'000;

// A worker's sums stay within this of 0. While the total does too, no partial sum overflows.
constexpr int64_t kLargestPartialSum = int64_t{1} << 61;

// Where an array keeps its data pointer. A worker's own arrays have no other field.
constexpr int64_t kArrayDataField = 16;

struct ThreadedLoop {
  // What a parameter of the loop's header is.
  // A flag is only ever set to one value, and kAll is a running `and`. A follower is set whenever
  // an extreme is, as an argmin.
  enum class Role : uint8_t { kCounter, kLastValue, kSum, kFlag, kAll, kLeast, kMost, kFollower };
  struct Carried {
    Role role;
    Type type;
    size_t extreme = 0;  // Which parameter an extreme or its follower goes by.
  };

  // An rt.array_new of the worker, whose number is its index. After its usual operands come the
  // arrays from earlier passes of inner loops that may still be in use.
  struct Allocation {
    size_t rank;
    size_t held;
  };

  // An array from before the loop that each pass seems to write before it reads. Each thread has a
  // copy, and for each element a stamp: the number, from 1, of the last pass that wrote it. Reading
  // an element with another pass's stamp is an exit.
  struct Scratch {
    ValueId owner;
    int64_t item_size;

    [[nodiscard]] int64_t StampSize() const { return std::max<int64_t>(item_size, 4); }
    [[nodiscard]] int64_t Spread() const { return StampSize() / item_size; }
  };

  // The worker's words. For each scratch array there follow what to add to an address to reach its
  // copy, and what to add to that address times the spread to reach its stamp.
  enum WorkerWord : uint8_t { kBegin, kEnd, kFirstScratch };

  // The number of a worker's rt.kernel, whose first operand is the pass's stamp.
  enum Kernel : uint8_t { kFill, kCopy };

  // The operands of rt.threads: these three, then `inputs`. It leaves the header's arguments for
  // the passes that remain in the first words.
  enum Operand : uint8_t { kIndex, kTrips, kEstimate, kFirstInput };

  // Runs the passes from kBegin up to kEnd, and returns the header's arguments. Its sums start
  // at 0. It exits, with no snapshot, where the loop would have.
  Graph worker;
  std::vector<ValueId> inputs;  // The header's first arguments, then the loop's invariants.
  std::vector<Carried> carried;
  std::vector<Allocation> allocations;
  std::vector<Scratch> scratches;
  std::vector<Footprint> footprints;
  // The footprints, a store's first, that must be shown apart before the loop is shared.
  std::vector<std::pair<size_t, size_t>> rivals;
  int64_t own_cost = 0;  // The ops of one pass, less those of inner loops.
  int32_t site = kNone;  // Of the header's safepoint, if it has one.
  bool can_fail = false;
  bool checks_sums = false;  // Whether any of its sums must not wrap.
  bool ignores_cost = false;

  [[nodiscard]] int64_t InputNumber(ValueId value) const {
    return std::ranges::find(inputs, value) - inputs.begin();
  }
};

}  // namespace seamjit::ir
