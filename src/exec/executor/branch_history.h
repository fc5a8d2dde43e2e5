// The ways that the executor has seen a two-way branch go.
#pragma once

#include <cstdint>

#include "ir/branch_habit.h"

namespace seamjit::exec {

class BranchHistory {
 public:
  void Saw(bool takes_first) {
    if (runs_ == kMostRuns) return;
    ++runs_;
    firsts_ += takes_first ? 1 : 0;
    changes_ += takes_first != took_first_ ? 1 : 0;
    took_first_ = takes_first;
  }

  // Empty if it has run too seldom to tell, or goes each way for long stretches.
  [[nodiscard]] const char* Habit() const {
    if (runs_ < kFewestRuns) return "";
    if (firsts_ * kRareOneIn < runs_) return ir::kMostlySecond;
    if ((runs_ - firsts_) * kRareOneIn < runs_) return ir::kMostlyFirst;
    return changes_ * kErraticOneIn >= runs_ ? ir::kErratic : "";
  }

 private:
  static constexpr int32_t kFewestRuns = 48;
  static constexpr int32_t kMostRuns = 1 << 20;
  static constexpr int32_t kRareOneIn = 16;
  static constexpr int32_t kErraticOneIn = 4;

  int32_t runs_ = 0;
  int32_t firsts_ = 0;
  int32_t changes_ = 0;
  bool took_first_ = false;
};

}  // namespace seamjit::exec
