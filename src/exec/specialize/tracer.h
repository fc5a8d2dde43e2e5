// The abstract state of the executor while one specialised graph is built, and the way back to it.
#pragma once

#include <memory>

#include "exec/specialize/builder.h"
#include "exec/specialize/knowledge.h"
#include "exec/specialize/value.h"

namespace seamjit::exec::specialize {

struct FrameState {
  Unit* unit = nullptr;
  int caller = kNone;  // The site at which it is inlined.
  Position at;
  Refs registers;
};

// A state to exit to. It stays good until the next visible effect, so that many checks share it.
struct Checkpoint {
  std::vector<FrameState> frames;
  bool op_has_run = false;
  int serial = 0;
  int snapshot = kNone;  // Made when a check first needs it.
};

// Whether a reference that was just dropped leaves an object to finalise.
enum class Finaliser : uint8_t { kNo, kUnlikely, kLikely };

struct State {
  std::vector<FrameState> frames;
  Refs operands;  // Of the current op, or the result that it is carrying through a merge.
  std::shared_ptr<Checkpoint> checkpoint;
  // Floats that must be finite, or Python would have warned or raised. An infinity or NaN survives
  // most arithmetic, so only the last result of a chain is here.
  Ids unchecked;
  Refs unevaluated;  // Pending arrays that nothing has used yet. They may still have to warn.
  std::map<int, Ref> evaluated;  // By serial number: what pending arrays have become.
  Finaliser finaliser = Finaliser::kNo;
};

// A path through the graph that has not been continued yet.
struct Branch {
  BlockId block = kNone;
  State state;
};

class Tracer : public Builder {
 public:
  Tracer(Knowledge& knowledge, RegionSpec& spec, int graph_number);

  FrameState& frame() { return state.frames.back(); }
  [[nodiscard]] Feedback& feedback() const { return knowledge.sites[site].feedback(); }
  [[nodiscard]] bool Failed(Reason reason) const { return feedback().Failures(reason) > 0; }
  Branch Suspend() { return {block, state}; }
  void Continue(Branch branch);
  // Where the current op's result waits, or kNone. While a method runs for an op, the frame has
  // further registers for what the op needs afterwards, and the method's result goes in the last.
  Register ResultRegister();
  Ref TakeResult();
  // Puts the result where a checkpoint after the op expects it, so that this path can be merged.
  Branch SuspendAfterOp(Ref result);
  // Moves to the op at the current position.
  void BeginOp();

  void Guard(Id condition, Reason reason);
  // An op that leaves through the current checkpoint when it fails.
  Id EmitChecked(Opcode code, Ids operands, Reason reason);
  // After an op that has had effects: unless the condition holds, exits with its result or
  // exception.
  void GuardAfterOp(const Ref& result, Id condition);
  // Ends this path.
  void Leave(Reason reason) { EmitChecked(Opcode::kExit, {}, reason); }
  void TakeCheckpoint(bool op_has_run = false);
  // Makes the checks that have been put off. Comes before every effect and every new checkpoint.
  void Settle();
  void CheckFloats();
  // Of the floats of one type that await their check, which is then up to the caller. Or kNone.
  Id TakeUncheckedSum(Type type);
  void NoteEffect() { state.checkpoint = nullptr; }
  void NoteDrop(Finaliser finaliser) { state.finaliser = std::max(state.finaliser, finaliser); }

  // Swaps a value for another form of the same object, wherever it is held.
  void Replace(Ref from, const Ref& to);
  void ForEachHeld(const std::function<void(const Ref&)>& visit) const;
  // The value is used as a whole integer, so the ops that made it must not wrap.
  void NeedExact(const Value& value);

  Id Constant(PyObject* object);
  int TypeNumber(const ValueType& type);
  // Reads a value of `type` from the words, starting at `word`, which it advances.
  Ref ReadWords(const ValueType& type, int& word);

  Knowledge& knowledge;
  RegionSpec& spec;
  const int graph_number;
  State state;
  int site = kNone;
  int pending_count = 0;
  std::pair<Id, PyTypeObject*> known_class = {kNone, nullptr};  // Of an object, for the current op.
  // Whose steps NumPy would report under another name than their own.
  std::set<int> sites_with_other_names;
  // While this is set, a failed guard joins it, to redo the one op in CPython, and does not exit.
  std::vector<BlockId>* slow_path = nullptr;

 private:
  int SnapshotOf(Checkpoint& checkpoint);
  void RunFinalisers();

  int checkpoint_count_ = 0;
};

}  // namespace seamjit::exec::specialize
