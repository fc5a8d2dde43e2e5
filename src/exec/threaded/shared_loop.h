// The runtime's side of rt.threads: whether to share a loop this time, and its worker's code.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "exec/codegen/machine_code.h"
#include "ir/threading/threaded_loop.h"

namespace seamjit::exec {

struct Activation;

class SharedLoop {
 public:
  explicit SharedLoop(std::shared_ptr<const ir::ThreadedLoop> loop) : loop_(std::move(loop)) {}

  // False, with no pass run, if machine code must exit.
  bool Run(Activation& activation, bool frees_gil);

 private:
  bool IsDue(int64_t trips, int64_t estimate);
  bool Compile(Activation& activation);
  void Rest(int64_t estimate);

  std::shared_ptr<const ir::ThreadedLoop> loop_;
  // The worker is compiled once the loop has done enough work to repay that.
  std::atomic<int64_t> work_seen_ = 0;
  std::atomic<bool> is_claimed_ = false;
  std::atomic<bool> is_compiled_ = false;
  std::optional<MachineCode> code_;
  size_t word_count_ = 0;
  // Each run in a row that fails or gains nothing doubles the number that are left to one thread.
  std::atomic<int> failures_ = 0;
  std::atomic<int64_t> runs_to_skip_ = 0;
};

bool RunThreads(Activation* activation, int64_t frees_gil);

}  // namespace seamjit::exec
