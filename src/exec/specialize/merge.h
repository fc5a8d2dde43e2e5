// Joins paths whose variables may have different types.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The same value as a wider type.
Ref Convert(Tracer& t, Ref value, const ValueType& type);

// Continues from all of the branches at once. False if there are none.
bool Merge(Tracer& t, std::vector<Branch> branches);

// `condition ? then() : otherwise()`, where neither has an effect.
Ref Choose(Tracer& t, Id condition, const std::function<Ref()>& then,
           const std::function<Ref()>& otherwise);
// Item `index` of a tuple, which is in range.
Ref ChooseItem(Tracer& t, Ref tuple, Id index);
// The same with no branch, or null unless the items are all tuples of as many scalars. One that has
// no object is copied, which only `is_only_visit` allows: nothing will ask for that item again.
Ref SelectTupleOfScalars(Tracer& t, const Value& tuple, Id index, bool is_only_visit);

// Boxes the parts of operand `operand` that are also held elsewhere, before it is copied into
// something that would forget that they are the same object.
void KeepIdentity(Tracer& t, size_t operand);

// Anything may change at a safepoint, so no load can leave a loop that has one. A counted loop's is
// hoisted later. Any other innermost loop that reads the heap is nested in a second one, which
// holds the safepoint and which it leaves for when its fuel runs out.
class LoopHeader {
 public:
  // Jumps from the current state into the loop, and continues at the start of its header.
  LoopHeader(Tracer& t, int loop);
  // Jumps back from the current state.
  void Repeat(Tracer& t);

 private:
  Ids Arguments(Tracer& t);
  void Enter(Tracer& t);
  void AddSafepoint(Tracer& t, int loop);

  std::map<Knowledge::Slot, ValueType>& varying_;
  BlockId block_ = kNone;
  int site_;
  Id first_op_ = kNone;  // Of a loop that may turn out to need nesting.
  std::vector<FrameState> frames_;
};

// The registers of its own frame that a loop reads or writes, and those that it writes.
struct LoopRegisters {
  std::set<Register> used;
  std::set<Register> written;
};
LoopRegisters RegistersOf(const Plan& plan, int loop);

}  // namespace seamjit::exec::specialize
