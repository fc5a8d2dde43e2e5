// Process-wide settings. The Python package fills them from the environment.
#pragma once

#include <cstdint>

namespace seamjit::exec {

struct Settings {
  // Generic work, in ops, after which code is compiled. About a tenth of what compiling costs.
  int64_t warmup = 100'000;
  // Verify every graph, and stop the process on a fault in the compiler.
  bool testing = false;
};

inline Settings settings;

}  // namespace seamjit::exec
