// Folds what the fold pass cannot: ops on globals, and calls. Here both are constants, for as long
// as the region's input checks hold.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The result of the current op, or null if it has to run.
Ref FoldLiterals(Tracer& t, const Step& step);

}  // namespace seamjit::exec::specialize
