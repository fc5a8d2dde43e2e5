#include "exec/specialize/tracer.h"

#include <algorithm>
#include <utility>

#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/objects/objects.h"
#include "ir/passes/sink_guards.h"

namespace seamjit::exec::specialize {
namespace {

std::string Label(PyObject* object) {
  constexpr size_t kLongest = 40;
  const bool has_name = PyType_Check(object) || PyModule_Check(object) ||
                        PyCFunction_Check(object) || PyFunction_Check(object);
  if (has_name) return py::str(py::getattr(object, "__name__", py::none()));
  const bool is_plain =
      In(KindOf(object), kNumbers | Only(kNoneKind)) || PyUnicode_CheckExact(object);
  return is_plain ? Steal(PyObject_ASCII(object)).cast<std::string>().substr(0, kLongest)
                  : Py_TYPE(object)->tp_name;
}

}  // namespace

Tracer::Tracer(Knowledge& knowledge, RegionSpec& spec, int graph_number)
    : knowledge(knowledge), spec(spec), graph_number(graph_number) {
  spec.resume_points.emplace_back();
}

void Tracer::Continue(Branch branch) {
  block = branch.block;
  state = std::move(branch.state);
}

Register Tracer::ResultRegister() {
  const Plan& plan = frame().unit->plan;
  const auto count = static_cast<Register>(frame().registers.size());
  return count > plan.register_count ? count - 1 : plan.StepAt(frame().at).result;
}

Ref Tracer::TakeResult() {
  return ResultRegister() == kNone ? Dead()
                                   : std::exchange(frame().registers[ResultRegister()], {});
}

Branch Tracer::SuspendAfterOp(Ref result) {
  if (ResultRegister() != kNone) frame().registers[ResultRegister()] = std::move(result);
  const Refs consumed = std::exchange(state.operands, {});
  for (const Ref& operand : consumed) DropObjects(*this, operand);
  if (!state.checkpoint) TakeCheckpoint(true);
  return Suspend();
}

void Tracer::BeginOp() {
  known_class = {kNone, nullptr};
  const FrameState& current = frame();
  site = knowledge.SiteNumber(*current.unit, current.at, current.caller);
  span = current.unit->graph().ops[current.unit->plan.StepAt(current.at).op].span;
  if (!state.checkpoint) TakeCheckpoint();
  if (state.finaliser != Finaliser::kNo) RunFinalisers();
}

// An exit runs them. Doing so in place pins every load in the loop, so it waits for a reason.
void Tracer::RunFinalisers() {
  const bool is_likely = std::exchange(state.finaliser, Finaliser::kNo) == Finaliser::kLikely;
  const Id is_quiet = Emit(Opcode::kIsQuiet, {});
  if (!is_likely && !Failed(Reason::kFinaliser)) return Guard(is_quiet, Reason::kFinaliser);
  const auto finalise = [&] {
    Guard(Emit(Opcode::kFinalise, {}), Reason::kChanged);
    return Ids{};
  };
  If(is_quiet, [] { return Ids{}; }, finalise, Rare::kSecond);
}

void Tracer::TakeCheckpoint(bool op_has_run) {
  state.checkpoint =
      std::make_shared<Checkpoint>(Checkpoint{state.frames, op_has_run, ++checkpoint_count_});
}

int Tracer::SnapshotOf(Checkpoint& checkpoint) {
  if (checkpoint.snapshot != kNone) return checkpoint.snapshot;
  ResumePoint point;
  point.op_has_run = checkpoint.op_has_run;
  ir::Snapshot snapshot;
  std::map<const Value*, int> recipes;
  const std::function<int(const Value&)> recipe_of = [&](const Value& value) {
    if (const auto found = recipes.find(&value); found != recipes.end()) return found->second;
    NeedExact(value);
    if (value.Is(Form::kPending)) throw std::logic_error("a pending array is in a snapshot");
    Recipe recipe{value, 0, {}};
    Ids parts = value.parts;
    if (value.boxed) {
      recipe.type = {};
      parts = {value.object()};
    } else if (value.literal != nullptr) {
      recipe.type = {.form = Form::kConstant, .constant = value.literal};
      parts = {};
    } else {
      for (const Ref& item : value.items) recipe.items.push_back(recipe_of(*item));
    }
    recipe.first_word = point.word_count;
    for (const Id part : parts) {
      if (part == kNone) continue;
      snapshot.values.push_back(part);
      point.word_count += WordsFor(TypeOf(part));
    }
    point.recipes.push_back(std::move(recipe));
    return recipes[&value] = static_cast<int>(point.recipes.size()) - 1;
  };
  for (const FrameState& held : checkpoint.frames) {
    ResumePoint::Frame resumed{held.unit, held.at, {}};
    for (const Ref& value : held.registers) {
      const bool is_empty = !value || value == Dead() || value == Untouched();
      resumed.recipes.push_back(is_empty ? kNone : recipe_of(*value));
    }
    point.frames.push_back(std::move(resumed));
  }
  graph.snapshots.push_back(std::move(snapshot));
  spec.resume_points[graph_number].push_back(std::move(point));
  return checkpoint.snapshot = static_cast<int>(graph.snapshots.size()) - 1;
}

Id Tracer::EmitChecked(Opcode code, Ids operands, Reason reason) {
  if (!state.checkpoint) throw std::logic_error("a check has no checkpoint to exit to");
  const int snapshot = SnapshotOf(*state.checkpoint);
  const Id id = Emit(code, std::move(operands));
  graph.ops[id].exit = {snapshot, reason, site, !Failed(Reason::kPretest)};
  return id;
}

void Tracer::Guard(Id condition, Reason reason) {
  if (KnownInt(condition) == 1) return;
  if (slow_path == nullptr) {
    EmitChecked(Opcode::kGuard, {condition}, reason);
    return;
  }
  const auto [fast, slow] = Fork(condition, Rare::kSecond);
  slow_path->push_back(slow);
  block = fast;
}

void Tracer::GuardAfterOp(const Ref& result, Id condition) {
  const Register held = frame().unit->plan.StepAt(frame().at).result;
  state.operands.clear();
  if (held != kNone) frame().registers[held] = result;
  TakeCheckpoint(true);
  Guard(condition, Reason::kException);
  if (held != kNone) frame().registers[held] = nullptr;
}

// A sum is finite only if its terms are, and one test costs more than an addition.
Id Tracer::TakeUncheckedSum(Type type) {
  Id sum = kNone;
  for (const Id value : state.unchecked) {
    if (TypeOf(value) != type) continue;
    sum = sum == kNone ? value : Emit(Opcode::kFloatAdd, {sum, value}, type, 0, ir::kGathers);
  }
  std::erase_if(state.unchecked, [&](Id value) { return TypeOf(value) == type; });
  return sum;
}

void Tracer::CheckFloats() {
  for (const Type type : {Type::kF64, Type::kF32}) {
    const Id sum = TakeUncheckedSum(type);
    if (sum != kNone) Guard(Emit(Opcode::kFloatIsFinite, {sum}), Reason::kNotFinite);
  }
}

void Tracer::Settle() {
  EvaluatePendingArrays(*this);
  CheckFloats();
}

void Tracer::Replace(Ref from, const Ref& to) {
  std::map<Ref, Ref> rebuilt = {{std::move(from), to}};
  const std::function<void(Ref&)> update = [&](Ref& value) {
    if (!value) return;
    if (const auto found = rebuilt.find(value); found != rebuilt.end()) {
      value = found->second;
      return;
    }
    if (value->items.empty() || value->Is(Form::kPending)) return;
    Value copy = *value;
    std::ranges::for_each(copy.items, update);
    value = rebuilt[value] = copy.items == value->items ? value : Make(std::move(copy));
  };
  for (FrameState& held : state.frames) std::ranges::for_each(held.registers, update);
  std::ranges::for_each(state.operands, update);
}

void Tracer::ForEachHeld(const std::function<void(const Ref&)>& visit) const {
  for (const FrameState& held : state.frames) {
    for (const Ref& value : held.registers) Walk(value, visit);
  }
}

void Tracer::NeedExact(const Value& value) {
  for (const int origin : value.wrapped_at) knowledge.Note(knowledge.exact_sites, origin);
}

Id Tracer::Constant(PyObject* object) {
  if (object == Unbound()) return Leaf(Opcode::kUnbound, Type::kObject, 0);
  auto found = std::ranges::find(spec.constants, object);
  if (found == spec.constants.end()) {
    spec.kept_alive.append(object);
    found = spec.constants.insert(found, object);
  }
  const int64_t number = found - spec.constants.begin();
  return Leaf(Opcode::kObject, Type::kObject, number, Label(object));
}

int Tracer::TypeNumber(const ValueType& type) {
  auto found = std::ranges::find(spec.types, type);
  if (found == spec.types.end()) found = spec.types.insert(found, type);
  return static_cast<int>(found - spec.types.begin());
}

Ref Tracer::ReadWords(const ValueType& type, int& word) {
  return Assemble(*this, type, [&](Type part) {
    return Emit(Opcode::kWord, {}, part, std::exchange(word, word + WordsFor(part)));
  });
}

}  // namespace seamjit::exec::specialize
