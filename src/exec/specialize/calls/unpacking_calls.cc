#include "exec/specialize/calls/unpacking_calls.h"

#include "exec/specialize/calls/calls.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/call_pattern.h"

namespace seamjit::exec::specialize {

Ref SpreadArgument(Tracer& t, const Ref& iterable) {
  if (iterable->Is(Form::kTuple)) return iterable;
  const std::optional<ValueType> seen = t.feedback().ResultType();
  if (!seen || seen->form != Form::kTuple) return nullptr;
  const Ref items = Unpack(t, iterable, std::ssize(seen->items));
  return items ? Unbox(t, items, *seen) : nullptr;
}

std::optional<Ref> CallUnpacking(Tracer& t, const Step& step) {
  const ir::Op& op = t.frame().unit->graph().ops[step.op];
  Refs operands = {t.state.operands[0]};
  for (size_t i = 0; i < op.text.size(); ++i) {
    const Ref& argument = t.state.operands[i + 1];
    if (op.text[i] == kMappingArgument) return std::nullopt;
    if (op.text[i] != kStarredArgument) {
      operands.push_back(argument);
    } else if (argument->Is(Form::kTuple)) {
      operands.insert(operands.end(), argument->items.begin(), argument->items.end());
    } else {
      return std::nullopt;
    }
  }
  t.state.operands = std::move(operands);
  if (const std::optional<Ref> result = CallFunction(t, step)) return result;
  // The operands are no longer the op's own, so there can be no slow path.
  if (t.Failed(Reason::kDomain) || t.Failed(Reason::kOverflow) || t.Failed(Reason::kShape)) {
    throw NoNativeForm();
  }
  t.spec.gain += 40 * t.feedback().runs;
  return Must(CallBuiltin(t, op.keys));
}

}  // namespace seamjit::exec::specialize
