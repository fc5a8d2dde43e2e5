// What a report needs to know about each op: how it was compiled, how often it ran and for how
// long.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace seamjit::exec {

class Unit;
struct RegionSpec;

// How many reports are being recorded. Changed and read under the GIL.
inline int profilers = 0;

struct Account {
  int64_t count = 0;
  int64_t nanoseconds = 0;  // Less those of the accounts that ran inside it.
  int64_t threaded = 0;     // How many of the count were spread over threads.
};

struct OpProfile {
  enum class Verdict : uint8_t { kNone, kNative, kPython };
  Verdict verdict = Verdict::kNone;  // The specialiser's latest.
  std::string local_type;            // Of the local that it loads or stores.
  Account in_executor;
  Account as_fallback;  // From machine code.
  Account as_kernel;
  std::map<ir::Reason, Account> exits;  // Counted even when no report is being recorded.
};

struct UnitProfile {
  std::vector<OpProfile> ops;  // Empty until it is needed.
  Account own;                 // Its machine code, and the executor's bookkeeping.
  bool gains_nothing = false;
};

OpProfile& ProfileOf(Unit& unit, ir::ValueId op);
OpProfile& ProfileOf(const RegionSpec& spec, int64_t site);

// Keeps what the specialiser decided for each op, since a spec that gains nothing is thrown away.
void NoteVerdicts(const RegionSpec& spec);

// Charges its lifetime to an account while a report is being recorded. Otherwise it costs one test.
class Stopwatch {
 public:
  Stopwatch() = default;
  template <typename FindAccount>
  [[gnu::always_inline]] explicit Stopwatch(const FindAccount& find) {
    if (profilers != 0) [[unlikely]] {
      Start(find());
    }
  }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  [[gnu::always_inline]] ~Stopwatch() { Stop(); }

  void Start(Account& account);
  [[gnu::always_inline]] void Stop() {
    if (account_ != nullptr) [[unlikely]] {
      Charge();
    }
  }

 private:
  void Charge();

  Account* account_ = nullptr;
  int64_t started_;  // On this thread's clock, which stands still for the time already charged.
  int64_t shared_jobs_;
};

// Counts an exit, and starts `watch` on its account if a report is being recorded.
void NoteExit(const RegionSpec& spec, int site, ir::Reason reason, Stopwatch& watch);

// The time spent compiling, which no share of a report includes.
Account& CompilerAccount();

}  // namespace seamjit::exec
