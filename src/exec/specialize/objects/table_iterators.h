// Iterators over dicts, their views and sets, which live in registers.
#pragma once

#include "exec/specialize/objects/iterators.h"

namespace seamjit::exec::specialize {

// Null unless the operand is one of those.
Ref MakeTableIterator(Tracer& t, size_t operand);
Advanced AdvanceOverTable(Tracer& t, const Value& iterator, std::vector<BlockId>& ends);

}  // namespace seamjit::exec::specialize
