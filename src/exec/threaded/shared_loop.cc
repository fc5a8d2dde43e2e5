#include "exec/threaded/shared_loop.h"

#include <algorithm>
#include <new>
#include <vector>

#include "exec/codegen/llvm_text.h"
#include "exec/faults.h"
#include "exec/program.h"
#include "exec/regions/activation.h"
#include "exec/report/profile.h"
#include "exec/runtime/native_runtime.h"
#include "exec/settings.h"
#include "exec/threaded/waves.h"
#include "exec/threads.h"
#include "ir/pipeline.h"

namespace seamjit::exec {
namespace {

constexpr int64_t kWorkToCompileWorker = int64_t{1} << 25;
constexpr int64_t kMostSavedPerPass = 16 << 20;

void RunWaves(Activation& activation, Waves& waves, int site, bool frees_gil) {
  while (true) {
    const int64_t work = waves.Run();
    // A loop with no safepoint has paid beforehand.
    if (site != ir::kNone) activation.fuel -= work;
    if (waves.IsOver()) return;
    if (site == ir::kNone || activation.fuel >= 0) continue;
    if (!Safepoint(&activation, site, frees_gil ? 1 : 0)) {
      // The loop's own safepoint comes next, and exits.
      activation.fuel = 0;
      return;
    }
  }
}

}  // namespace

bool SharedLoop::IsDue(int64_t trips, int64_t estimate) {
  if (trips < 2) return false;
  if (loop_->ignores_cost) return true;
  if (NumThreads() == 1) return false;
  if (runs_to_skip_ > 0) {
    --runs_to_skip_;
    return false;
  }
  return work_seen_ >= kWorkToCompileWorker || (work_seen_ += estimate) >= kWorkToCompileWorker;
}

void SharedLoop::Rest(int64_t estimate) {
  constexpr int kMostDoublings = 12;
  // A machine that was busy may be idle a moment later.
  constexpr int64_t kMostSkippedWork = int64_t{1} << 29;
  const int failures = failures_ = std::min(failures_ + 1, kMostDoublings);
  runs_to_skip_ =
      std::min((int64_t{1} << failures) - 2, kMostSkippedWork / std::max<int64_t>(estimate, 1));
}

// Python runs meanwhile, so this is a safepoint of sorts.
bool SharedLoop::Compile(Activation& activation) {
  activation.HoldGil();
  activation.WatchHeldArrays();
  // After a fault the loop stays on one thread.
  Program& program = activation.spec.sites.front().unit->program;
  program.NoteFault(AttemptToCompile([&] {
    const Stopwatch watch(CompilerAccount);
    ir::Graph worker = loop_->worker;
    ir::RunPassesAfter("thread-loops", worker, {.verify = settings.testing});
    const LlvmModule module = EmitLlvm({&worker, 1});
    code_.emplace(module.text, activation.spec.symbols, activation.spec.uses_cache);
    word_count_ = module.word_count;
    is_compiled_ = true;
  }));
  activation.CheckInputs(true);
  activation.CheckHeldArrays();
  return !activation.stale;
}

bool SharedLoop::Run(Activation& activation, bool frees_gil) {
  using Operand = ir::ThreadedLoop::Operand;
  Word* words = activation.words;
  const int64_t trips = words[Operand::kTrips].integer;
  const int64_t estimate = words[Operand::kEstimate].integer;
  // Unless a pass runs, the header's arguments are the first inputs.
  std::copy_n(words + Operand::kFirstInput, loop_->inputs.size(), words);
  if (!IsDue(trips, estimate)) return true;
  std::optional<std::vector<Stripe>> saved;
  std::optional<std::vector<MemorySpan>> scratches;
  std::vector<Word> inputs;
  std::optional<Waves> waves;
  try {
    inputs.assign(words, words + loop_->inputs.size());
    saved = WrittenStripes(*loop_, inputs, trips);
    scratches = ScratchSpans(*loop_, inputs, trips, estimate);
    const int64_t least_share = saved && !loop_->ignores_cost ? LeastShare(*saved) : 1;
    if (saved && !loop_->can_fail) saved->clear();
    const int64_t pass_cost = std::max<int64_t>(estimate / trips, 1);
    // Saving a byte costs a fraction of an op.
    const int64_t affordable = loop_->ignores_cost ? kMostSavedPerPass : pass_cost;
    if (!saved || !scratches || trips < 2 * least_share ||
        SavedPerPass(*saved, trips) > std::min(affordable, kMostSavedPerPass)) {
      Rest(estimate);
      return true;
    }
    if (!is_claimed_.exchange(true)) {
      const bool had_gil = activation.gil.IsHeld();
      if (!Compile(activation)) return false;
      if (!had_gil) activation.ReleaseGil();
    }
    if (!is_compiled_ || !code_) return true;
    waves.emplace(Waves::Task{*loop_, code_->entry(), word_count_, inputs, activation.constants,
                              *saved, *scratches, least_share, trips, pass_cost});
    RunWaves(activation, *waves, loop_->site, frees_gil);
    if (waves->has_failed() || !waves->HasGained()) {
      Rest(estimate);
    } else {
      failures_ = 0;
    }
  } catch (const std::bad_alloc&) {
    Rest(estimate);
  }
  if (waves) std::ranges::copy(waves->arguments(), words);
  return true;
}

bool RunThreads(Activation* activation, int64_t frees_gil) {
  const int64_t index = activation->words[ir::ThreadedLoop::kIndex].integer;
  return activation->spec.shared_loops[index]->Run(*activation, frees_gil != 0);
}

}  // namespace seamjit::exec
