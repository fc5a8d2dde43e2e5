// Compares a native draw with the running library's, before it is first compiled.
#pragma once

#include "exec/runtime/random/draws.h"

namespace seamjit::exec::specialize {

// The kind of number that the library gives for one draw. kOtherKind if the two differ.
interp::Kind TriedResultOf(Draw& draw);

}  // namespace seamjit::exec::specialize
