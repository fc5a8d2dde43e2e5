#include "exec/specialize/switches.h"

#include <algorithm>

#include "exec/executor/switch_dispatch.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "ir/cases.h"

namespace seamjit::exec::specialize {
namespace {

// Whether an exit to the current checkpoint would need the local's array, and so keeps it alive.
bool CheckpointHoldsArray(const Tracer& t, Register local) {
  const size_t depth = t.state.frames.size() - 1;
  const std::vector<FrameState>& frames = t.state.checkpoint->frames;
  if (depth >= frames.size() || frames[depth].unit != t.state.frames[depth].unit) return false;
  const Ref& value = frames[depth].registers[local];
  return value && (ViewsMemory(value->form) || value->Is(Form::kObject));
}

// A pending array that nothing holds is still computed, in case NumPy would warn. Left for later,
// it would take its memory beside the arm's own arrays.
void EvaluateAbandonedArrays(Tracer& t) {
  const auto is_abandoned = [&](const Ref& array) {
    bool is_held = false;
    t.ForEachHeld([&](const Ref& value) { is_held |= value == array; });
    return !is_held;
  };
  for (;;) {
    const auto found = std::ranges::find_if(t.state.unevaluated, is_abandoned);
    if (found == t.state.unevaluated.end()) return;
    Evaluate(t, *found);
  }
}

}  // namespace

void BranchOnCase(Tracer& t, const ir::Op& op, const std::function<void(int64_t)>& go_on) {
  const Ref subject = t.state.operands[0];
  const int64_t no_match = std::ssize(op.keys);
  const int64_t ladder = no_match + 1;
  if (!subject->Is(Form::kScalar) || (subject->kinds & kCaseKinds) == 0 ||
      In(kWideInt, subject->kinds)) {
    return go_on(ladder);
  }
  t.NeedExact(*subject);
  t.spec.has_numeric_work = true;
  t.spec.gain += 12 * no_match * t.feedback().runs;
  const Id integer = subject->parts[kInteger];
  Id is_exact =
      Within(subject->kinds, kCaseKinds) ? t.Bool(true) : HasKind(t, *subject, kCaseKinds);
  if (In(kUint64, subject->kinds)) is_exact = t.And(is_exact, t.Le(t.Int(0), integer));

  const State before = t.state;
  const auto go_on_in = [&](BlockId block, int64_t number) {
    t.Continue({block, before});
    go_on(number);
  };
  BlockId inexact = kNone;
  if (t.KnownInt(is_exact) != 1) std::tie(t.block, inexact) = t.Fork(is_exact);
  if (const auto known = t.KnownInt(integer)) {
    go_on(static_cast<int64_t>(ir::ArmFor(op, *known)));
  } else {
    std::vector<ir::Edge> edges;
    for (int64_t i = 0; i <= no_match; ++i) edges.push_back({t.graph.AddBlock()});
    const BlockId from = t.block;
    t.Terminate(Opcode::kSwitchLayer, {integer}, edges);
    t.graph.Terminator(from).keys = op.keys;
    for (int64_t i = 0; i <= no_match; ++i) go_on_in(edges[i].target, i);
  }
  if (inexact != kNone) go_on_in(inexact, ladder);
}

// The local has been retired already. An array that Python never saw went with that.
void ReleaseLocal(Tracer& t, Register local) {
  EvaluateAbandonedArrays(t);
  const Ref value = t.frame().registers[local];
  const bool may_be_array = value && value->Is(Form::kObject) &&
                            (value->constant == nullptr || value->IsExactly(PyArray_Type));
  if (!may_be_array && !CheckpointHoldsArray(t, local)) return;
  t.Settle();
  t.NoteEffect();
  if (!may_be_array) return;
  const Id is_spare = t.Emit(Opcode::kIsSpare, {value->object()});
  t.frame().registers[local] = Make({{.constant = value->constant, .maybe_unbound = true},
                                     {t.Select(is_spare, t.Constant(Unbound()), value->object())}});
}

}  // namespace seamjit::exec::specialize
