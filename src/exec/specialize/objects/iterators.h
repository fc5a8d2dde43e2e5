// Ranges, and iterators that live in registers.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

inline bool IsIterator(const Value& value) {
  return value.form >= Form::kRangeIterator && value.form <= Form::kZip;
}

// These give null where CPython must do it.
Ref MakeRange(Tracer& t, const Refs& arguments);
Ref MakeIterator(Tracer& t, size_t operand);
// Of the operands from `first` on.
Ref MakeZip(Tracer& t, size_t first);
Ref MakeEnumerate(Tracer& t, size_t operand, const Ref& start);
Ref MakeReversed(Tracer& t, size_t operand);

Id RangeLength(Tracer& t, const Value& range);

struct Advanced {
  Ref item;
  Ref iterator;
};
// Continues on the path where an item is left, if there is one. Adds the other paths to `ends`.
// An item that lies in the heap is unboxed as `seen`.
std::optional<Advanced> Advance(Tracer& t, Ref iterator, std::vector<BlockId>& ends,
                                const ValueType& seen = {});

}  // namespace seamjit::exec::specialize
