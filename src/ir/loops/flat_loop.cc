#include "ir/loops/flat_loop.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace seamjit::ir {

std::vector<bool> FlatLoop::Live() const {
  std::vector<bool> live(size());
  for (const ValueId id : next) live[id] = true;
  for (const InnerLoop& loop : inner) {
    for (const ValueId id : loop.next) live[id] = true;
  }
  for (ValueId id = size() - 1; id >= 0; --id) {
    if (!live[id] && !HasEffect(body.ops[id], kExits | kWritesAny)) continue;
    live[id] = true;
    for (const ValueId operand : body.ops[id].operands) live[operand] = true;
  }
  return live;
}

const InnerLoop* FlatLoop::InnerOf(ValueId id) const {
  const auto found =
      std::ranges::find_if(inner, [&](const InnerLoop& loop) { return loop.Holds(id); });
  return found == inner.end() ? nullptr : &*found;
}

ValueId FlatLoop::Add(Opcode code, Type type, std::vector<ValueId> operands) {
  return body.Add({.code = code, .type = type, .operands = std::move(operands)});
}

ValueId FlatLoop::Constant(Type type, int64_t number) {
  return body.Add({.code = Opcode::kConst, .type = type, .number = number});
}

ValueId FlatLoop::Not(ValueId condition) {
  return Add(Opcode::kIntXor, Type::kBool, {condition, always});
}

ValueId FlatLoop::Select(ValueId condition, ValueId yes, ValueId no) {
  if (yes == no) return yes;
  if (const Op& op = body.ops[condition]; op.code == Opcode::kIntAnd && op.operands[0] == always) {
    condition = op.operands[1];
  }
  if (const Op& op = body.ops[condition]; op.code == Opcode::kIntXor && op.operands[1] == always) {
    condition = op.operands[0];
    std::swap(yes, no);
  }
  const Type type = body.ops[yes].type;
  // Adding -0.0 changes no number, which takes the choice out of a sum's chain.
  for (const auto& [sum, total] : {std::pair(yes, no), std::pair(no, yes)}) {
    const Op& op = body.ops[sum];
    if (total >= param_count() || op.code != Opcode::kFloatAdd || op.operands[0] != total) continue;
    const ValueId term = op.operands[1];
    const ValueId zero = Constant(type, std::bit_cast<int64_t>(-0.0));
    const ValueId chosen =
        Add(Opcode::kSelect, type, {condition, sum == yes ? term : zero, sum == yes ? zero : term});
    const ValueId result = Add(Opcode::kFloatAdd, type, {total, chosen});
    Require(Add(Opcode::kFloatIsFinite, Type::kBool, {result}), always, Reason::kNotFinite);
    return result;
  }
  return Add(Opcode::kSelect, type, {condition, yes, no});
}

void FlatLoop::Require(ValueId condition, ValueId mask, Reason reason) {
  body.Add({.code = Opcode::kGuard, .operands = {condition, mask}, .exit = {.reason = reason}});
}

}  // namespace seamjit::ir
