// Reading tuples, lists, ranges and arrays as sequences. Null or kNone means that CPython must.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

inline bool IsPlainTuple(const Value& value) {
  return value.Is(Form::kTuple) && value.constant == nullptr;
}
// A long tuple or bytes that is a constant, as an object. Any other value stays as it is.
Ref AsSequenceObject(Tracer& t, const Ref& value);
// What the current op has given so far, or any object.
inline ValueType SeenResult(const Tracer& t) {
  return t.feedback().ResultType().value_or(ValueType{});
}

Id Length(Tracer& t, const Value& sequence);
Id SequenceTruth(Tracer& t, const Value& sequence);
// Counts a negative index from the end, and exits if it is out of range.
Id CheckIndex(Tracer& t, Id index, Id length);
// An item that lies in the heap is unboxed as `seen`.
Ref ItemInRange(Tracer& t, const Ref& sequence, Id index, const ValueType& seen = {});
Ref SequenceItem(Tracer& t, const Ref& subscripted, const Ref& index);
// A tuple of exactly that many items.
Ref Unpack(Tracer& t, const Ref& sequence, int64_t count);
Ref Contains(Tracer& t, const Ref& item, const Ref& container);

}  // namespace seamjit::exec::specialize
