#include "exec/specialize/walker.h"

#include <algorithm>
#include <utility>

#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/iterators.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "exec/specialize/switches.h"
#include "interp/layout/clearing_order.h"

namespace seamjit::exec::specialize {
namespace {

constexpr size_t kMaxOps = 60'000;

// An arm that seldom runs and then calls Python, such as one that logs, should cost the rest
// nothing.
bool IsRareFallback(const Unit& unit, const Step& branch, const Arm& arm) {
  constexpr int64_t kRareOneIn = 32;
  const std::vector<Step>& steps = unit.plan.blocks[arm.target].steps;
  return unit.feedback[steps[0].op].runs * kRareOneIn < unit.feedback[branch.op].runs &&
         std::ranges::any_of(
             steps,
             [&](const Step& step) {
               return step.code == Opcode::kPyExecute ||
                      (step.code == Opcode::kPyCall && unit.feedback[step.op].needed_frame &&
                       unit.feedback[step.op].Callees().empty());
             });
}

Ref Bound(Tracer& t, const Ref& value) {
  if (value->Is(Form::kScalar))
    return RequireKinds(t, value, ~Only(kUnboundKind), Reason::kUnbound);
  if (!value->maybe_unbound) return value;
  t.Guard(t.Not(IsObject(t, value->object(), Unbound())), Reason::kUnbound);
  return MakeObject(value->object(), value->constant);
}

}  // namespace

Walker::Walker(Tracer& tracer, int loop)
    : t_(tracer), plan_(tracer.frame().unit->plan), root_loop_(loop) {}

bool Walker::Run() {
  RetireDeadLocals();
  arrivals_[plan_.cfg.position[t_.frame().at.block]].push_back(t_.Suspend());
  while (!arrivals_.empty()) {
    if (t_.graph.ops.size() > kMaxOps) throw Unsupported("it is too large to compile");
    Merge(t_, std::move(arrivals_.extract(arrivals_.begin()).mapped()));
    if (const int loop = plan_.blocks[t_.frame().at.block].loop; loop != kNone) EnterLoop(loop);
    RunSteps();
  }
  return Merge(t_, std::move(returns_));
}

void Walker::EnterLoop(int loop) {
  t_.BeginOp();
  headers_.try_emplace(t_.frame().at.block, t_, loop);
}

void Walker::RunSteps() {
  const std::vector<Step>& steps = plan_.blocks[t_.frame().at.block].steps;
  const Opcode last = steps.back().code;
  t_.BeginOp();
  if (last == Opcode::kUnreachable || last == Opcode::kReraise) return t_.Leave(Reason::kRaise);
  for (; t_.frame().at.index + 1 < steps.size(); t_.BeginOp()) {
    const Step& step = steps[t_.frame().at.index];
    if (step.code == Opcode::kPyNext && IsIterator(*t_.frame().registers[step.operands[0]])) {
      return RunNext(step);
    }
    TakeOperands(step);
    if (step.code == Opcode::kCase) return RunCase(step);
    if (step.code == Opcode::kLocalRelease) {
      ReleaseLocal(t_, static_cast<Register>(plan_.graph.ops[step.op].number));
      FinishStep(step, Dead());
    } else if (step.code == Opcode::kLocalLoad || step.code == Opcode::kLocalPeek ||
               step.code == Opcode::kLocalStore) {
      if (!RunLocal(step)) return;
    } else if (Ref result = LowerOp(t_, step)) {
      FinishStep(step, std::move(result));
    } else {
      return;
    }
  }
  RunTerminator(steps.back());
}

void Walker::TakeOperands(const Step& step) {
  Refs& registers = t_.frame().registers;
  t_.state.operands.clear();
  for (const Register held : step.operands) t_.state.operands.push_back(registers[held]);
  for (const Register held : step.releases) registers[held] = nullptr;
}

void Walker::FinishStep(const Step& step, Ref result) {
  const Refs consumed = std::exchange(t_.state.operands, {});
  if (step.result != kNone && std::ranges::count(step.releases, step.result) == 0) {
    t_.frame().registers[step.result] = std::move(result);
  } else if (step.result != kNone) {
    t_.frame().registers[step.result] = nullptr;
    Drop(t_, result);
  }
  for (const Ref& operand : consumed) DropObjects(t_, operand);
  ++t_.frame().at.index;
}

bool Walker::RunLocal(const Step& step) {
  const int64_t local = plan_.graph.ops[step.op].number;
  const Position next = {t_.frame().at.block, t_.frame().at.index + 1};
  Ref value = t_.frame().registers[local];
  if (step.code == Opcode::kLocalLoad) {
    value = Bound(t_, value);
    if (!value) {
      t_.Leave(Reason::kUnbound);
      return false;
    }
    // An object that may be called keeps its path.
    value = UnboxResult(t_, value);
  }
  Ref& held = t_.frame().registers[local];
  if (step.code == Opcode::kLocalStore) held = t_.state.operands[0];
  if (const Ref& shown = step.code == Opcode::kLocalStore ? held : value)
    t_.spec.local_types[t_.site] = *shown;
  if (!plan_.LiveAt(next)[local]) held = Retire(t_, held);
  FinishStep(step, value);
  if (step.code == Opcode::kLocalStore) Drop(t_, value);
  t_.spec.gain += t_.feedback().runs;
  return true;
}

// Whether an item is left is a branch, and the rest of the block tests it again.
void Walker::RunNext(const Step& step) {
  TakeOperands(step);
  const State before = t_.state;
  std::vector<BlockId> ends;
  const std::optional<Advanced> advanced = Advance(t_, t_.state.operands[0], ends, SeenResult(t_));
  if (advanced) {
    t_.spec.gain += 10 * t_.feedback().runs;
    t_.Replace(t_.state.operands[0], advanced->iterator);
    FinishStep(step, UnboxResult(t_, advanced->item));
    RunSteps();
  }
  std::vector<Branch> exhausted;
  exhausted.reserve(ends.size());
  for (const BlockId end : ends) exhausted.push_back({end, before});
  if (!Merge(t_, std::move(exhausted))) return;
  FinishStep(step, MakeScalar(t_, kUnboundKind));
  RunSteps();
}

// The switch layer that follows has a constant selector in each branch.
void Walker::RunCase(const Step& step) {
  BranchOnCase(t_, plan_.graph.ops[step.op], [&](int64_t number) {
    FinishStep(step, MakeScalar(t_, kInt, t_.Int(number)));
    RunSteps();
  });
}

void Walker::RunTerminator(const Step& step) {
  if (step.code == Opcode::kJump) return Take(plan_.blocks[t_.frame().at.block].arms[0]);
  if (step.code != Opcode::kReturn) return Dispatch(step);
  t_.state.operands = {t_.frame().registers[step.operands[0]]};
  // Returning from the outermost frame is the caller's business.
  if (t_.state.frames.size() > 1) {
    const Refs held = std::move(t_.frame().registers);
    t_.state.frames.pop_back();
    // The result sits in the caller's register, so that a checkpoint can stand after the call.
    const Ref result = std::exchange(t_.state.operands, {})[0];
    if (t_.ResultRegister() != kNone) t_.frame().registers[t_.ResultRegister()] = result;
    interp::InClearingOrder(held, [&](const Ref& value) { Drop(t_, value); });
    DropObjects(t_, result);
    if (!t_.state.checkpoint) t_.TakeCheckpoint(true);
    returns_.push_back(t_.Suspend());
  } else {
    LowerReturn(t_);
  }
}

void Walker::Dispatch(const Step& step) {
  const std::vector<Arm>& arms = plan_.blocks[t_.frame().at.block].arms;
  const Ref selector = t_.frame().registers[step.operands[0]];
  const bool is_layer = step.code == Opcode::kSwitchLayer;
  Id value = kNone;
  if (is_layer) {
    value = Unbox(t_, selector, ScalarType(Only(kInt)))->parts[kInteger];
  } else {
    value = selector->Is(Form::kObject) ? IsObject(t_, selector->object(), Py_True)
                                        : t_.IsNonZero(selector->parts[kInteger]);
  }
  if (const auto known = t_.KnownInt(value)) {
    return Take(arms[is_layer ? std::min<size_t>(*known, arms.size() - 1) : 1 - *known]);
  }
  std::vector<ir::Edge> edges;
  for (size_t i = 0; i < arms.size(); ++i) edges.push_back({t_.graph.AddBlock()});
  int64_t rare = 0;
  for (size_t i = 0; !is_layer && i < arms.size(); ++i) {
    if (IsRareFallback(*t_.frame().unit, step, arms[i])) rare = static_cast<int64_t>(i) + 1;
  }
  t_.Terminate(step.code, {value}, edges, rare);
  t_.graph.Terminator(t_.block).text = t_.frame().unit->feedback[step.op].branch.Habit();
  const State before = t_.state;
  for (size_t i = 0; i < arms.size(); ++i) {
    t_.Continue({edges[i].target, before});
    Take(arms[i]);
  }
}

void Walker::Take(const Arm& arm) {
  Refs& registers = t_.frame().registers;
  for (const Arm::Move move : arm.moves) registers[move.to] = registers[move.from];
  Refs released;
  for (const Register held : arm.releases) released.push_back(std::exchange(registers[held], {}));
  const BlockId from = t_.frame().at.block;
  t_.frame().at = {arm.target, 0};
  RetireDeadLocals();
  for (const Ref& value : released) Drop(t_, value);
  const int loop = plan_.blocks[arm.target].loop;
  if (root_loop_ != kNone && !plan_.cfg.Contains(root_loop_, arm.target)) {
    t_.BeginOp();
    t_.Settle();
    t_.TakeCheckpoint();
    t_.Leave(Reason::kLoopDone);
  } else if (loop != kNone && plan_.cfg.Contains(loop, from)) {
    t_.BeginOp();
    headers_.at(arm.target).Repeat(t_);
  } else {
    arrivals_[plan_.cfg.position[arm.target]].push_back(t_.Suspend());
  }
}

void Walker::RetireDeadLocals() {
  const std::vector<bool>& live = plan_.LiveAt(t_.frame().at);
  Refs& registers = t_.frame().registers;
  for (Register local = 0; local < plan_.local_count; ++local) {
    if (!live[local]) registers[local] = Retire(t_, registers[local]);
  }
}

}  // namespace seamjit::exec::specialize
