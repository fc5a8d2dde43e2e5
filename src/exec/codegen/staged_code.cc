#include "exec/codegen/staged_code.h"

#include <utility>

#include "exec/settings.h"

namespace seamjit::exec {
namespace {

// From here on, the code generator's time grows faster than its input.
constexpr size_t kMaxBytesForOptimisedDraft = size_t{192} << 10U;
// About half of what compiling in full costs.
constexpr double kRoughDraftFuelPerByte = 1000;
constexpr double kOptimisedDraftFuelPerByte = 4000;
constexpr int64_t kBytesPerOp = 100;
// Leaving a running loop can cost further compilations. A rough draft is several times slower than
// finished code, and an optimised one a few percent.
constexpr int kRoughDraftOvertime = 1;
constexpr int kOptimisedDraftOvertime = 32;

}  // namespace

StagedCode::StagedCode(const std::string& llvm_text, std::span<const Symbol> symbols,
                       bool uses_cache, Start start)
    : symbols_(symbols), uses_cache_(uses_cache) {
  const bool is_rough =
      start == Start::kRoughDraft || llvm_text.size() > kMaxBytesForOptimisedDraft;
  if ((!is_rough && start == Start::kFinished) || !MachineCode::MayBeOptimised(llvm_text)) {
    entry_ = finished_.emplace(llvm_text, symbols, uses_cache).entry();
    return;
  }
  const auto passes = is_rough ? MachineCode::Passes::kNone : MachineCode::Passes::kLinear;
  entry_ = draft_.emplace(llvm_text, symbols, uses_cache, passes).entry();
  text_ = llvm_text;
  const auto allowance =
      static_cast<int64_t>((is_rough ? kRoughDraftFuelPerByte : kOptimisedDraftFuelPerByte) *
                           static_cast<double>(text_.size()) * settings.patience_with_drafts);
  fuel_left_ = allowance;
  fuel_per_run_ = std::ssize(text_) / kBytesPerOp;
  longest_run_ = allowance * (is_rough ? kRoughDraftOvertime : kOptimisedDraftOvertime);
  is_draft_ = true;
}

bool StagedCode::CountRun(int64_t fuel) {
  return (fuel_left_ -= fuel + fuel_per_run_) <= 0 && is_draft_.exchange(false);
}

void StagedCode::Finish() {
  entry_ = finished_.emplace(std::exchange(text_, {}), symbols_, uses_cache_).entry();
}

}  // namespace seamjit::exec
