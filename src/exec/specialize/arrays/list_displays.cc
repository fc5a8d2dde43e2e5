#include "exec/specialize/arrays/list_displays.h"

#include "exec/known_callables.h"

namespace seamjit::exec::specialize {

Ref ListDisplay(Tracer& t, Id display) {
  if (t.state.operands.size() > kMaxTupleItems) return nullptr;
  const Unit& unit = *t.frame().unit;
  Id user = display;
  while (user != kNone && IsDisplay(unit.graph().ops[user])) user = SoleUser(unit, user);
  if (user == kNone) return nullptr;
  const ir::Op& op = unit.graph().ops[user];
  const bool is_subscript = op.code == Opcode::kPyGetItem || op.code == Opcode::kPySetItem;
  if (!is_subscript && op.code != Opcode::kPyCall) return nullptr;
  const Ref& receiver = t.frame().registers[unit.plan.register_of[op.operands[0]]];
  if (!receiver) return nullptr;
  const bool is_numpy =
      receiver->IsArray() || (receiver->Is(Form::kMethod) && receiver->items[0]->IsArray()) ||
      (receiver->Is(Form::kConstant) && NameOfCallable(receiver->constant).starts_with("numpy."));
  return is_numpy ? MakeGroup(Form::kList, t.state.operands) : nullptr;
}

std::optional<Refs> SequenceArgument(const Ref& value) {
  if (!value->Is(Form::kTuple) && !value->Is(Form::kList)) return std::nullopt;
  return value->items;
}

Id SoleUser(const Unit& unit, Id value) {
  Ids users;
  for (const BlockId block : unit.plan.cfg.order) {
    for (const Id id : unit.graph().blocks[block].ops) {
      unit.graph().ForEachUse(unit.graph().ops[id], [&](Id used) {
        if (used == value) users.push_back(id);
      });
    }
  }
  return users.size() == 1 ? users[0] : kNone;
}

bool IsDisplay(const ir::Op& op) {
  return op.code == Opcode::kPyList || op.code == Opcode::kPyTuple;
}

}  // namespace seamjit::exec::specialize
