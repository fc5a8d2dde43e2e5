// Reading tuples, lists, ranges and arrays as sequences. Null or kNone means that CPython must.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

Id Length(Tracer& t, const Value& sequence);
Id SequenceTruth(Tracer& t, const Value& sequence);
// Counts a negative index from the end, and exits if it is out of range.
Id CheckIndex(Tracer& t, Id index, Id length);
Ref ItemInRange(Tracer& t, const Ref& sequence, Id index);
Ref SequenceItem(Tracer& t, const Ref& sequence, const Ref& index);
// A tuple of exactly that many items.
Ref Unpack(Tracer& t, const Ref& sequence, int64_t count);
Ref Contains(Tracer& t, const Ref& item, const Ref& container);

}  // namespace seamjit::exec::specialize
