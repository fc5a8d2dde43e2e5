#include "exec/regions/tiering.h"

#include <algorithm>

#include "exec/compiler_turn.h"
#include "exec/faults.h"
#include "exec/regions/region.h"
#include "exec/report/strict.h"
#include "exec/specialize/specialize.h"

namespace seamjit::exec {
namespace {

constexpr size_t kMaxVersions = 12;
constexpr int kMaxAttempts = 48;
constexpr size_t kMaxBypasses = 8;
// A function that took this many calls to get hot does little in each.
constexpr int64_t kManyCalls = 40;
// Enough for the executor to see a few passes of a loop.
constexpr int64_t kEagerWarmup = 150;

uintptr_t HashOfTypes(interp::Operands arguments) {
  uintptr_t hash = 0;
  for (PyObject* argument : arguments) {
    hash = (hash * 31) + reinterpret_cast<uintptr_t>(Py_TYPE(argument));
  }
  return hash;
}

// A number that was taken for a constant and has been rebound becomes an input of any value.
void BlameReboundNumbers(const EntryPoint& entry, PyObject* const* registers) {
  for (const auto& region : entry.versions) {
    std::vector<PyObject*> values;
    for (const Input& input : region->spec().inputs) {
      PyObject* value = input.Fetch(values.data(), registers);
      if (value == nullptr) break;
      values.push_back(value);
      if (input.type.form != interp::Form::kConstant || input.type.constant == value) continue;
      if (!In(interp::KindOf(input.type.constant), interp::kNumbers)) break;
      for (Feedback* reader : input.readers) reader->Blame(ir::Reason::kDomain);
    }
  }
}

void StopCompiling(Unit& unit, EntryPoint& entry) {
  // What has been compiled gets a chance to show that it still pays.
  constexpr int64_t kCredit = 1'000'000;
  entry.attempts = kMaxAttempts;
  unit.has_stopped_compiling = true;
  unit.native_work = unit.generic_work + (unit.program.stats.compilations > 0 ? kCredit : 0);
}

StagedCode::Start HowToStart(const EntryPoint& entry, const RegionSpec& spec) {
  // The rest of a running loop is often all that a region is used for.
  if (entry.loop != ir::kNone) return StagedCode::Start::kOptimisedDraft;
  // Optimising saves little of a short call that goes through CPython anyway.
  const bool is_short = settings.warmup != 0 && entry.slow_calls >= kManyCalls;
  const bool has_arrays = !spec.fused_loops.empty() || !spec.kernels.empty();
  return is_short && !has_arrays && !spec.fallback_sites.empty() ? StagedCode::Start::kRoughDraft
                                                                 : StagedCode::Start::kFinished;
}

// Whether a new version was installed.
bool Install(Unit& unit, EntryPoint& entry, RegionSpec spec, const TakesValues& takes_values) {
  const LlvmModule module = Optimise(spec, {});
  std::shared_ptr<Region> outdated;
  for (const auto& region : std::vector(entry.versions)) {
    if (!outdated && takes_values(region)) outdated = region;
  }
  if (outdated && outdated->fingerprint() == std::hash<std::string>{}(module.text) &&
      outdated->spec().types == spec.types &&
      outdated->spec().fallback_sites == spec.fallback_sites) {
    return false;
  }
  spec.uses_cache = unit.program.uses_cache;
  const StagedCode::Start start = HowToStart(entry, spec);
  auto region = std::make_shared<Region>(std::move(spec), module, start);
  ++unit.program.stats.compilations;
  Region::Retire(outdated);
  std::erase(entry.versions, outdated);
  entry.versions.insert(entry.versions.begin(), std::move(region));
  if (entry.versions.size() > kMaxVersions) {
    Region::Retire(entry.versions.back());
    entry.versions.pop_back();
  }
  return true;
}

}  // namespace

bool IsWorthCompiling(const EntryPoint& entry, const RegionSpec& spec) {
  if (settings.warmup == 0) return spec.has_numeric_work;
  if (spec.has_numeric_work && spec.gain > 0) return true;
  // A running loop cannot go back to the original, and machine code still beats the executor.
  return entry.loop != ir::kNone && entry.fruitless_attempts >= 3;
}

bool MayCompile(const Unit& unit, const EntryPoint& entry) {
  return !unit.program.is_frozen && !entry.compiling && entry.attempts < kMaxAttempts &&
         unit.program.stats.compilations < settings.max_compilations;
}

bool IsHot(const Unit& unit, const EntryPoint& entry, const ThreadState& thread) {
  if (!MayCompile(unit, entry)) return false;
  if (unit.program.strict && AwaitsStrictCheck(unit, entry)) return false;
  if (unit.program.is_eager) {
    // Code with no loop gets no second chance in the one call that is being explained.
    const bool is_only_chance =
        entry.attempts == 0 && unit.loop_entries.empty() && unit.program.Units().front() == &unit;
    return is_only_chance || entry.heat >= kEagerWarmup
                                               << (entry.attempts / 2 + entry.fruitless_attempts);
  }
  if (settings.warmup == 0) {
    return entry.attempts == 0 || entry.heat >= (int64_t{1} << (2 * entry.fruitless_attempts));
  }
  if (entry.slow_calls + 1 >= kCallsToCompile << entry.fruitless_attempts) return true;
  // What encloses this code gets the first chance, since compiling that covers this too.
  int enclosing = thread.loop_depth;
  if (entry.loop != ir::kNone) {
    enclosing += unit.plan.cfg.loops[entry.loop].depth + (unit.calls > 1 ? 1 : 0);
  }
  return entry.heat >= (settings.warmup * (1 + std::min(enclosing, 3))) << entry.fruitless_attempts;
}

void Compile(Unit& unit, EntryPoint& entry, PyObject* const* registers, interp::Operands arguments,
             ThreadState& thread) {
  const auto specialise = [&]() -> std::optional<RegionSpec> {
    RegionSpec spec = Specialise(unit, entry, registers);
    NoteVerdicts(spec);
    const bool is_worthwhile = IsWorthCompiling(entry, spec);
    const bool loops_repay = unit.native_work > unit.generic_work;
    const bool gains_nothing = !is_worthwhile && entry.loop == ir::kNone && !loops_repay;
    if (unit.program.is_eager) {
      // Array ops that the executor never ran are undervalued.
      unit.profile.gains_nothing =
          gains_nothing && spec.fused_loops.empty() && spec.kernels.empty();
      return spec;
    }
    if (is_worthwhile) return spec;
    if (gains_nothing && settings.warmup != 0 && !unit.program.strict) {
      unit.profile.gains_nothing = true;
      unit.bypassed.push_back(HashOfTypes(arguments));
    }
    return std::nullopt;
  };
  const auto takes_registers = [&](const auto& region) { return region->Accepts(registers); };
  if (!AddVersion(unit, entry, registers, std::ref(specialise), takes_registers, thread)) {
    StopCompiling(unit, entry);
  } else if (entry.attempts >= kMaxAttempts) {
    StopCompiling(unit, entry);
    unit.program.NoteFault("it has been compiled too often, for new types or paths");
  }
}

bool AddVersion(Unit& unit, EntryPoint& entry, PyObject* const* registers,
                const std::function<std::optional<RegionSpec>()>& specialise,
                const TakesValues& takes_values, ThreadState& thread) {
  constexpr int kMaxBackoff = 20;
  const CompilerTurn turn;
  // Another thread may have begun while this one waited.
  if (entry.compiling) return true;
  bool installed = false;
  const Stopwatch watch(CompilerAccount);
  std::string fault = AttemptToCompile([&] {
    entry.compiling = true;
    BlameReboundNumbers(entry, registers);
    std::optional<RegionSpec> spec = specialise();
    installed = spec && Install(unit, entry, *std::move(spec), takes_values);
  });
  const bool may_try_again = !IsLasting(fault);
  unit.program.NoteFault(std::move(fault));
  entry.compiling = false;
  entry.heat = entry.slow_calls = 0;
  ++entry.attempts;
  entry.fruitless_attempts = installed ? 0 : std::min(entry.fruitless_attempts + 1, kMaxBackoff);
  if (installed) thread.settled_work = thread.generic_work;
  return may_try_again;
}

bool AreTypesBypassed(const Unit& unit, interp::Operands arguments) {
  return (unit.bypassed.size() >= kMaxBypasses && unit.function_entry.versions.empty()) ||
         std::ranges::count(unit.bypassed, HashOfTypes(arguments)) != 0;
}

}  // namespace seamjit::exec
