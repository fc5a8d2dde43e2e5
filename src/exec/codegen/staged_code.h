// A region's machine code. It may start as a draft, which is quick to compile, and is compiled in
// full once the work done in it would have paid for that. Neither time nor the disk cache has a
// say, so that a rerun changes code at the same point.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "exec/codegen/machine_code.h"

namespace seamjit::exec {

class StagedCode {
 public:
  enum class Start : uint8_t { kFinished, kOptimisedDraft, kRoughDraft };

  // A large text always starts as a rough draft. `symbols` must outlive this.
  StagedCode(const std::string& llvm_text, std::span<const Symbol> symbols, bool uses_cache,
             Start start);

  [[nodiscard]] NativeFunction entry() const { return entry_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_draft() const { return is_draft_.load(std::memory_order_relaxed); }

  // The fuel after which a run of the draft should exit, so that better code can take over.
  [[nodiscard]] int64_t longest_run() const { return longest_run_; }
  // Counts a run of the draft. True, once only, when it is time to call Finish.
  bool CountRun(int64_t fuel);
  // Needs the GIL, and runs Python. If it throws, the draft stays for good.
  void Finish();

 private:
  std::string text_;  // While there is a draft.
  std::span<const Symbol> symbols_;
  bool uses_cache_;
  std::optional<MachineCode> draft_;  // Kept, since another run may still be in it.
  std::optional<MachineCode> finished_;
  std::atomic<NativeFunction> entry_ = nullptr;
  std::atomic<bool> is_draft_ = false;
  std::atomic<int64_t> fuel_left_ = 0;
  int64_t fuel_per_run_ = 0;  // For what is in no loop.
  int64_t longest_run_ = 0;
};

}  // namespace seamjit::exec
