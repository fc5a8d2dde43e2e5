// Deques, heapq and bisect.
#pragma once

#include "exec/specialize/calls/arguments.h"
#include "exec/specialize/objects/iterators.h"

namespace seamjit::exec::specialize {

bool IsDequeValue(const Value& value);
Ref DequeMaxlen(Tracer& t, const Value& deque);
Ref MakeDequeIterator(Tracer& t, const Ref& deque);
Advanced AdvanceDeque(Tracer& t, const Value& iterator, std::vector<BlockId>& ends,
                      const ValueType& seen);

void AddQueueOps(LoweringTable& table);

}  // namespace seamjit::exec::specialize
