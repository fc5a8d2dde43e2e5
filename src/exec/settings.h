// Process-wide settings. The Python package fills them from the environment.
#pragma once

#include <cstdint>

namespace seamjit::exec {

struct Settings {
  // Generic work, in ops, after which code is compiled. About a tenth of what compiling costs.
  int64_t warmup = 100'000;
  // Verify every graph, and stop the process on a fault in the compiler.
  bool testing = false;
  // The most machine code that the process keeps loaded.
  int64_t max_code_bytes = int64_t{1} << 30;
  // For tests: a jitted function that has been compiled this often is compiled no more.
  int64_t max_compilations = INT64_MAX;
  // For tests: code compiled while this is not negative counts it down at every check that it can
  // resume from, and the check that brings it to zero fails.
  int64_t checks_until_exit = -1;
  // For tests: when false, LLVM does not optimise, and uses its quickest code generator.
  bool optimises = true;
  // For tests: scales the work that a draft does before it is compiled in full.
  double patience_with_drafts = 1;
  // For tests: every loop that can be vectorised is, whatever that costs.
  bool always_vectorises = false;
  // For tests: code compiled meanwhile shares every loop that it can among threads, however small.
  bool forces_threads = false;
};

inline Settings settings;

}  // namespace seamjit::exec
