// One pass of a kernel over a space, on as many threads as the work repays.
#pragma once

#include "exec/fusion/launch.h"
#include "exec/fusion/space.h"

namespace seamjit::exec::fusion {

struct Sweep {
  FusedLoop& loop;
  const interp::Word* scalars;
  Outcome& outcome;
  // The output is also an input, so a part that may have an error is undone and done precisely.
  bool is_in_place = false;

  // False if the fast kernel cannot rule out an error. The outputs are then not to be trusted.
  // Throws if a kernel cannot be compiled.
  [[nodiscard]] bool Over(const Space& space) const;
};

// From the work of the largest of several loops, and of all of them.
bool SuitsSideBySide(int64_t largest, int64_t total);
// Each sweep over its space, whole, with the fast kernel. False if any cannot rule out an error.
bool SweepSideBySide(std::span<const Sweep> sweeps, std::span<const Space> spaces);

}  // namespace seamjit::exec::fusion
