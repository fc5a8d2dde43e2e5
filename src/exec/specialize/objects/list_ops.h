// Built-in sequences that stay Python objects: stores, slices, operators and the methods of lists.
// Null means that CPython must do the op.
#pragma once

#include "exec/specialize/calls/arguments.h"
#include "exec/specialize/objects/heap.h"

namespace seamjit::exec::specialize {

// The exact type of an object that is a list, tuple, deque or buffer. Otherwise null.
PyTypeObject* SequenceTypeOf(const Value& value);
// Whether CPython can run through it, once boxed, with no user code.
bool IsPlainIterable(const Value& value);

// The address of an item that is in range, in a list, a tuple object or a deque.
Id SlotAddress(Tracer& t, const Value& sequence, Id index);
Ref LoadSequenceSlot(Tracer& t, const Value& sequence, Id index, const ValueType& seen);

// The result of a maker. Exits if that is null.
Ref MadeObject(Tracer& t, Id object, PyTypeObject* exact_type = nullptr);
// A whole effect, by a writer that says whether it did its work. Gives None.
Ref ChangeHeap(Tracer& t, const RuntimeFunction& writer, Ids arguments, HeapParts parts,
               bool drops);

// These take the current op's operands.
Ref NewList(Tracer& t);
Ref SetSequenceItem(Tracer& t);
Ref DeleteListItem(Tracer& t);
Ref SequenceOperator(Tracer& t, const ir::Op& op);

Ref SliceOfSequence(Tracer& t, const Ref& sequence, const Value& slice);

void AddListMethods(LoweringTable& table);

}  // namespace seamjit::exec::specialize
