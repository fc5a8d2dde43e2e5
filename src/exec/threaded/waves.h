// Runs a loop's passes on the pool, a wave at a time. After each wave, memory and the header's
// arguments are just as if one thread had run the passes so far, and no others.
#pragma once

#include <atomic>
#include <chrono>
#include <span>
#include <vector>

#include "exec/codegen/abi.h"
#include "exec/threaded/private_memory.h"
#include "exec/threaded/stripes.h"

namespace seamjit::exec {

class Waves {
 public:
  struct Task {
    const ir::ThreadedLoop& loop;
    NativeFunction worker;
    size_t word_count;
    std::span<const Word> inputs;
    void* const* constants;
    std::span<const Stripe> saved;  // What a share must be able to put back.
    std::span<const MemorySpan> scratches;
    int64_t least_share;  // Threads that write neighbouring columns slow each other down.
    int64_t trips;
    int64_t pass_cost;  // An estimate.
  };

  explicit Waves(const Task& task);
  ~Waves();
  Waves(const Waves&) = delete;
  Waves& operator=(const Waves&) = delete;

  // Runs the next wave, which takes some milliseconds at most, and gives its work.
  int64_t Run();

  [[nodiscard]] bool IsOver() const { return has_failed_ || done_ == task_.trips; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  // False if the calling thread alone would have been as quick, as on a busy machine.
  [[nodiscard]] bool HasGained() const { return seconds_gained_ > 0; }
  [[nodiscard]] std::span<const Word> arguments() const { return arguments_; }

 private:
  // Consecutive passes that one thread ran.
  struct Share {
    int64_t begin;
    int64_t end;
    size_t lane;
    size_t saved_at;
    size_t results_at;
    int64_t work = 0;
    bool returned = false;
  };

  // One thread's records of a wave.
  struct alignas(64) Lane {
    std::vector<Share> shares;
    std::vector<Word> words;
    std::vector<Word> results;
    std::vector<char> saved;
    PrivateMemory memory;
    std::chrono::duration<double> worker_time{};
  };

  [[nodiscard]] int64_t ShareBytes() const;
  [[nodiscard]] int64_t ShareSize() const;
  void Work(size_t index, int64_t size);
  size_t Save(const Share& share);
  void Restore(const Share& share) const;
  bool Commit(const Share& share);
  void SettleScratches(bool keeps_stores);
  void NoteGain(std::chrono::duration<double> elapsed);

  Task task_;
  std::vector<Word> arguments_;
  std::vector<Lane> lanes_;
  int64_t saved_per_pass_;
  int64_t done_ = 0;
  bool has_failed_ = false;
  double seconds_gained_ = 0;
  alignas(64) std::atomic<int64_t> next_ = 0;
  std::atomic<bool> is_closed_ = false;
};

// The fewest passes in a share for threads not to fight over cache lines. 1 but for columns.
int64_t LeastShare(std::span<const Stripe> written);

// The most bytes that one pass adds to what a share saves.
int64_t SavedPerPass(std::span<const Stripe> stripes, int64_t trips);

}  // namespace seamjit::exec
