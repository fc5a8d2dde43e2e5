#include "exec/specialize/merge.h"

#include <algorithm>

#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/iterators.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/pacing.h"

namespace seamjit::exec::specialize {
namespace {

using Slot = Knowledge::Slot;

// The operands count as one more frame.
Refs& Row(State& state, size_t frame) {
  return frame < state.frames.size() ? state.frames[frame].registers : state.operands;
}
Ref& At(State& state, Slot slot) { return Row(state, slot.first)[slot.second]; }

std::vector<Slot> SlotsWhere(State& state, const std::function<bool(Slot)>& wanted) {
  std::vector<Slot> slots;
  for (size_t frame = 0; frame <= state.frames.size(); ++frame) {
    for (Register held = 0; held < static_cast<Register>(Row(state, frame).size()); ++held) {
      if (wanted({frame, held})) slots.emplace_back(frame, held);
    }
  }
  return slots;
}

void WalkVisible(const Ref& value, const std::function<void(const Ref&)>& visit) {
  if (!value) return;
  visit(value);
  if (!ShowsItems(value->form)) return;
  for (const Ref& item : value->items) WalkVisible(item, visit);
}

// Whether it boxed anything.
bool BoxShared(Tracer& t, Slot slot) {
  Ref shared;
  WalkVisible(At(t.state, slot), [&](const Ref& part) {
    if (shared || !IsVirtual(*part)) return;
    int holders = 0;
    for (size_t frame = 0; frame <= t.state.frames.size(); ++frame) {
      for (const Ref& held : Row(t.state, frame)) {
        WalkVisible(held, [&](const Ref& other) { holders += other == part ? 1 : 0; });
      }
    }
    if (holders > 1 || part->Is(Form::kPending)) shared = part;
  });
  if (!shared) return false;
  if (shared->Is(Form::kPending)) {
    Evaluate(t, shared);
  } else {
    Box(t, shared);
  }
  BoxShared(t, slot);
  return true;
}

// Whether converting the slot to `type` needs an object that it does not have yet.
bool BoxIfNeeded(Tracer& t, const Ref& value, const ValueType& type) {
  if (type.form == Form::kObject) {
    if (IsVirtual(*value)) Box(t, value);
    return IsVirtual(*value);
  }
  for (size_t i = 0; i < type.items.size(); ++i) {
    if (BoxIfNeeded(t, value->items[i], type.items[i])) return true;
  }
  return false;
}

Ids FlattenAs(Tracer& t, Ref value, const ValueType& type) {
  Ids parts;
  Flatten(*Convert(t, std::move(value), type), parts);
  return parts;
}

Ref Parameters(Tracer& t, BlockId block, const ValueType& type) {
  return Assemble(t, type, [&](Type part) { return t.graph.AddParam(block, part); });
}

// A loop only moves its own iterator along, so all that was known of the rest still holds.
Ref MovedAlong(const Value& before, const Value& varying) {
  Value moved = before;
  if (moved.Is(Form::kDequeIterator)) {
    moved.parts = varying.parts;
    return Make(std::move(moved));
  }
  if (!moved.parts.empty()) moved.parts[kIndex] = varying.parts[kIndex];
  if (moved.Is(Form::kTableIterator)) {
    moved.parts[kRemaining] = varying.parts[kRemaining];
    return Make(std::move(moved));
  }
  for (size_t i = 0; !moved.Is(Form::kSequenceIterator) && i < moved.items.size(); ++i) {
    moved.items[i] = MovedAlong(*before.items[i], *varying.items[i]);
  }
  return Make(std::move(moved));
}

bool HasFixedCount(const Ref& iterator) {
  if (iterator->Is(Form::kSequenceIterator)) return !iterator->items[0]->Is(Form::kObject);
  if (iterator->Is(Form::kEnumerate) || iterator->Is(Form::kZip))
    return std::ranges::all_of(iterator->items, HasFixedCount);
  return iterator->Is(Form::kRangeIterator);
}

// An inner loop's safepoint counts as running Python.
bool OnlyReadsHeapNatively(std::span<const ir::Op> ops) {
  const auto reads = [](const ir::Op& op) {
    return op.code == Opcode::kHeapLoad || op.code == Opcode::kHeapRead;
  };
  const auto runs_python = [](const ir::Op& op) {
    return (ir::EffectsOf(op.code) & ir::kRunsPython) == ir::kRunsPython;
  };
  return std::ranges::any_of(ops, reads) && std::ranges::none_of(ops, runs_python) &&
         std::ranges::none_of(ops, MayTakeLong);
}

// Boxing an edge's values needs somewhere to exit to if memory runs out.
void Reenter(Tracer& t, Branch& branch) {
  t.Continue(std::move(branch));
  if (!t.state.checkpoint) t.TakeCheckpoint();
}

}  // namespace

Ref Convert(Tracer& t, Ref value, const ValueType& type) {
  t.NeedExact(*value);
  if (type.form == Form::kObject) return Make({type, {Box(t, value)}});
  if (type.form == Form::kScalar) return WidenScalar(t, *value, type.kinds);
  if (ViewsMemory(type.form) && type.alias_set != value->alias_set) {
    t.knowledge.Note(t.knowledge.escaped_alias_sets, value->alias_set);
  }
  Value converted{type, value->parts};
  if (type.has_origin && !value->has_origin) converted.parts[kOrigin] = t.Zero(Type::kObject);
  for (size_t i = 0; i < type.items.size(); ++i) {
    converted.items.push_back(Convert(t, value->items[i], type.items[i]));
  }
  return Make(std::move(converted));
}

void KeepIdentity(Tracer& t, size_t operand) {
  BoxShared(t, {t.state.frames.size(), static_cast<Register>(operand)});
}

bool Merge(Tracer& t, std::vector<Branch> branches) {
  if (branches.empty()) return false;
  State& first = branches[0].state;
  const auto all = [&](const std::function<bool(State&)>& holds) {
    return std::ranges::all_of(branches, [&](Branch& branch) { return holds(branch.state); });
  };
  const auto on_each_edge = [&](const std::function<void()>& work) {
    for (Branch& branch : branches) {
      Reenter(t, branch);
      work();
      branch = t.Suspend();
    }
  };
  if (branches.size() == 1) {
    t.Continue(std::move(branches[0]));
    return true;
  }
  const bool shares_checkpoint =
      first.checkpoint && all([&](State& state) { return state.checkpoint == first.checkpoint; });
  Finaliser finaliser = Finaliser::kNo;
  for (const Branch& branch : branches) finaliser = std::max(finaliser, branch.state.finaliser);
  if (!shares_checkpoint || !all([&](State& s) { return s.unevaluated == first.unevaluated; })) {
    on_each_edge([&] { EvaluatePendingArrays(t); });
  }

  std::map<Slot, ValueType> types;
  for (bool boxed = true; boxed;) {
    boxed = false;
    const std::vector<Slot> slots = SlotsWhere(first, [&](Slot slot) {
      return !all([&](State& state) { return At(state, slot) == At(first, slot); });
    });
    on_each_edge([&] {
      for (const Slot& slot : slots) boxed |= BoxShared(t, slot);
    });
    if (boxed) continue;
    for (const Slot& slot : slots) {
      ValueType& type = types[slot] = TypeOf(*At(first, slot));
      for (Branch& branch : branches) type = Join(type, TypeOf(*At(branch.state, slot)));
    }
    on_each_edge([&] {
      for (const Slot& slot : slots) boxed |= BoxIfNeeded(t, Ref(At(t.state, slot)), types[slot]);
    });
  }

  Ids common = shares_checkpoint ? first.unchecked : Ids{};
  std::erase_if(common, [&](Id value) {
    return !all([&](State& state) { return std::ranges::count(state.unchecked, value) != 0; });
  });
  std::erase_if(first.evaluated, [&](const auto& entry) {
    return !all([&](State& state) {
      return state.evaluated.contains(entry.first) &&
             state.evaluated.at(entry.first) == entry.second;
    });
  });
  // Where every arm has doubles of its own to check, one later test does for them all.
  const bool passes_sum =
      shares_checkpoint && all([&](State& state) {
        return std::ranges::any_of(state.unchecked, [&](Id id) {
          return t.TypeOf(id) == Type::kF64 && std::ranges::count(common, id) == 0;
        });
      });
  const BlockId join = t.graph.AddBlock();
  on_each_edge([&] {
    std::erase_if(t.state.unchecked, [&](Id id) { return std::ranges::count(common, id) != 0; });
    Ids arguments;
    if (passes_sum) arguments.push_back(t.TakeUncheckedSum(Type::kF64));
    t.CheckFloats();
    for (const auto& [slot, type] : types) {
      std::ranges::copy(FlattenAs(t, At(t.state, slot), type), std::back_inserter(arguments));
    }
    t.Jump(join, arguments);
  });
  t.Continue({join, std::move(first)});
  if (passes_sum) common.push_back(t.graph.AddParam(join, Type::kF64));
  for (const auto& [slot, type] : types) At(t.state, slot) = Parameters(t, join, type);
  t.state.unchecked = common;
  t.state.finaliser = finaliser;
  if (!shares_checkpoint) t.state.checkpoint = nullptr;
  return true;
}

Ref Choose(Tracer& t, Id condition, const std::function<Ref()>& then,
           const std::function<Ref()>& otherwise) {
  if (const auto known = t.KnownInt(condition)) return *known != 0 ? then() : otherwise();
  const auto [first, second] = t.Fork(condition);
  const State before = t.state;
  std::vector<Branch> arms;
  for (const BlockId arm : {first, second}) {
    t.Continue({arm, before});
    Ref result = arm == first ? then() : otherwise();
    t.state.operands.push_back(std::move(result));
    arms.push_back(t.Suspend());
  }
  Merge(t, std::move(arms));
  Ref result = std::move(t.state.operands.back());
  t.state.operands.pop_back();
  return result;
}

Ref SelectTupleOfScalars(Tracer& t, const Value& tuple, Id index, bool is_only_visit) {
  if (!tuple.Is(Form::kTuple) || tuple.items.empty()) return nullptr;
  const Value& last = *tuple.items.back();
  const auto is_alike = [&](const Ref& item) {
    return item->Is(Form::kTuple) && item->constant == last.constant &&
           item->items.size() == last.items.size() &&
           (last.boxed ? item->boxed : is_only_visit && !item->has_origin) &&
           std::ranges::all_of(item->items,
                               [](const Ref& part) { return part->Is(Form::kScalar); });
  };
  if (!std::ranges::all_of(tuple.items, is_alike)) return nullptr;
  Value chosen{last, last.parts, last.items};
  for (int64_t i = std::ssize(tuple.items) - 1; i-- > 0;) {
    const Value& item = *tuple.items[i];
    const Id is_it = t.Eq(index, t.Int(i));
    chosen.parts[kOrigin] = t.Select(is_it, item.parts[kOrigin], chosen.parts[kOrigin]);
    for (size_t part = 0; part < item.items.size(); ++part) {
      chosen.items[part] = SelectScalar(t, is_it, *item.items[part], *chosen.items[part]);
    }
  }
  return Make(std::move(chosen));
}

Ref ChooseItem(Tracer& t, Ref tuple, Id index) {
  if (const auto known = t.KnownInt(index)) {
    return tuple->items[std::clamp<int64_t>(*known, 0, std::ssize(tuple->items) - 1)];
  }
  if (Ref selected = SelectTupleOfScalars(t, *tuple, index, false)) return selected;
  const Refs& items = tuple->items;
  if (std::ranges::all_of(items, [](const Ref& item) { return item->Is(Form::kScalar); })) {
    Ref chosen = items.back();
    for (int64_t i = std::ssize(items) - 1; i-- > 0;) {
      chosen = SelectScalar(t, t.Eq(index, t.Int(i)), *items[i], *chosen);
    }
    return chosen;
  }
  const size_t held = t.state.operands.size();
  t.state.operands.push_back(std::move(tuple));
  const std::function<Ref(size_t)> from = [&](size_t i) -> Ref {
    const auto item = [&] { return t.state.operands[held]->items[i]; };
    if (i + 1 == t.state.operands[held]->items.size()) return item();
    return Choose(t, t.Eq(index, t.Int(static_cast<int64_t>(i))), item,
                  [&] { return from(i + 1); });
  };
  Ref chosen = from(0);
  t.state.operands.pop_back();
  return chosen;
}

LoopRegisters RegistersOf(const Plan& plan, int loop) {
  LoopRegisters registers;
  for (const BlockId block : plan.cfg.loops[loop].blocks) {
    for (const Step& step : plan.blocks[block].steps) {
      registers.used.insert(step.operands.begin(), step.operands.end());
      const auto local = static_cast<Register>(plan.graph.ops[step.op].number);
      if (step.code == Opcode::kLocalStore) registers.written.insert(local);
      if (step.code == Opcode::kLocalStore || step.code == Opcode::kLocalLoad ||
          step.code == Opcode::kLocalPeek) {
        registers.used.insert(local);
      }
    }
    for (const Arm& arm : plan.blocks[block].arms) {
      for (const Arm::Move move : arm.moves) registers.used.insert(move.from);
    }
  }
  return registers;
}

LoopHeader::LoopHeader(Tracer& t, int loop)
    : varying_(t.knowledge.loops[{t.graph_number, t.site}]), site_(t.site) {
  t.Settle();
  for (const Register local : RegistersOf(t.frame().unit->plan, loop).written) {
    varying_.try_emplace({t.state.frames.size() - 1, local}, TypeOf(*t.frame().registers[local]));
  }
  // Nothing has been built on the header's types yet, so widening them needs no further round.
  const bool changed = t.knowledge.changed;
  for (auto& [slot, type] : varying_) t.knowledge.Widen(type, TypeOf(*At(t.state, slot)));
  t.knowledge.changed = changed;
  Enter(t);
  AddSafepoint(t, loop);
}

void LoopHeader::AddSafepoint(Tracer& t, int loop) {
  const Plan& plan = t.frame().unit->plan;
  int64_t cost = 0;
  for (const BlockId block : plan.cfg.loops[loop].blocks) {
    if (plan.cfg.loop_of[block] == loop) cost += std::ssize(plan.blocks[block].steps);
  }
  const bool nests = t.knowledge.loops_that_read_heap.contains(site_);
  const Id safepoint =
      t.EmitChecked(Opcode::kSafepoint, {t.Int(nests ? 0 : cost)}, Reason::kChanged);
  // A recursive function returns to code that may need the GIL.
  t.graph.ops[safepoint].number = t.graph_number == 0 ? 1 : 0;
  if (!nests) {
    const Step& first = plan.StepAt(t.frame().at);
    if (first.code != Opcode::kPyNext || !HasFixedCount(t.frame().registers[first.operands[0]]))
      first_op_ = safepoint + 1;
    return;
  }
  const BlockId outer = block_;
  Enter(t);
  const auto [body, refuel] =
      t.Fork(t.Emit(Opcode::kSpendFuel, {t.Int(cost)}), Builder::Rare::kSecond);
  t.block = refuel;
  t.Jump(outer, Arguments(t));
  t.block = body;
}

void LoopHeader::Enter(Tracer& t) {
  block_ = t.graph.AddBlock();
  const Ids arguments = Arguments(t);
  t.TakeCheckpoint();
  t.EmitChecked(Opcode::kLoopEntry, {}, Reason::kPretest);
  t.Jump(block_, arguments);
  t.block = block_;
  for (const auto& [slot, type] : varying_) {
    Ref& value = At(t.state, slot);
    const bool is_own_iterator = slot.first + 1 == t.state.frames.size() &&
                                 slot.second >= t.frame().unit->plan.local_count &&
                                 IsIterator(*value) && TypeOf(*value) == type;
    const Ref varying = Parameters(t, block_, type);
    value = is_own_iterator ? MovedAlong(*value, *varying) : varying;
  }
  t.TakeCheckpoint();
  frames_ = t.state.frames;
}

void LoopHeader::Repeat(Tracer& t) {
  t.Settle();
  const auto changed_slots = [&] {
    return SlotsWhere(t.state, [&](Slot slot) {
      return At(t.state, slot) != frames_[slot.first].registers[slot.second];
    });
  };
  for (const Slot& slot : changed_slots()) BoxShared(t, slot);
  for (const Slot& slot : changed_slots()) {
    const Value& before = *frames_[slot.first].registers[slot.second];
    t.knowledge.changed |= varying_.try_emplace(slot, TypeOf(before)).second;
  }
  t.Jump(block_, Arguments(t));
  if (first_op_ != kNone && OnlyReadsHeapNatively(std::span(t.graph.ops).subspan(first_op_))) {
    t.knowledge.Note(t.knowledge.loops_that_read_heap, site_);
  }
}

Ids LoopHeader::Arguments(Tracer& t) {
  for (bool boxed = true; boxed;) {
    boxed = false;
    for (auto& [slot, type] : varying_) {
      t.knowledge.Widen(type, TypeOf(*At(t.state, slot)));
      boxed |= BoxShared(t, slot) || BoxIfNeeded(t, Ref(At(t.state, slot)), type);
    }
  }
  Ids arguments;
  for (const auto& [slot, type] : varying_) {
    std::ranges::copy(FlattenAs(t, At(t.state, slot), type), std::back_inserter(arguments));
  }
  return arguments;
}

}  // namespace seamjit::exec::specialize
