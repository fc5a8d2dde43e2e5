// Runs a fused loop: merges axes, picks the kernel that suits the strides, and spreads it over
// threads.
#pragma once

#include <array>

#include "exec/fusion/fused_loop.h"

namespace seamjit::exec::fusion {

constexpr size_t kMaxNodes = 255;

struct Outcome {
  // False if NumPy must do the work. Nothing that the user can see has then been written.
  bool done = false;
  bool has_errors = false;
  int64_t work = 0;
  std::string fault;                          // Why it is not done, if the cause was ours.
  std::array<uint8_t, kMaxNodes + 1> errors;  // As in Tile. Only set if there are any.
};

// The words are the extents, outermost first; each array's address and strides; and the scalars.
// A reduction with a null address leaves its result in the first word.
// A visible store is done despite errors only where reporting them afterwards cannot be told apart.
void Launch(FusedLoop& loop, interp::Word* words, Outcome& outcome);

// Runs a loop and its companions at once, if each is too small to split but together they repay
// threads. False if they are still to be launched one by one.
bool TryLaunchSideBySide(FusedLoop& first, const interp::Word* words, Outcome& outcome);

}  // namespace seamjit::exec::fusion
