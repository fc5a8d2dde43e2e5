// Compares, searches and reduces lists, tuples and other built-in containers.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// The current op's operands are two lists or two tuples.
Ref CompareSequences(Tracer& t, const std::string& op);
// The current op is `in`. Null where CPython must do it.
Ref SearchSequence(Tracer& t);

void AddSequenceScans(LoweringTable& table);

}  // namespace seamjit::exec::specialize
