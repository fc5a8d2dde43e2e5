#include "ir/passes/expand_modulos.h"

#include <algorithm>

#include "ir/splicer.h"

namespace seamjit::ir {
namespace {

ValueId RaiseIfNegative(Splicer& s, ValueId value, ValueId period) {
  const ValueId sign = s.Add(Opcode::kIntShr, {value, s.Integer(63)});
  return s.Add(Opcode::kIntAdd, {value, s.Add(Opcode::kIntAnd, {sign, period})});
}

}  // namespace

void ExpandModulos(Graph& graph) {
  if (std::ranges::count(graph.ops, Opcode::kIntModulo, &Op::code) == 0) return;
  Splicer s(graph);
  s.Rewrite([&](ValueId id) {
    if (graph.ops[id].code != Opcode::kIntModulo) return true;
    const ValueId dividend = graph.ops[id].operands[0];
    const ValueId period = graph.ops[id].operands[1];
    const ValueId raised = RaiseIfNegative(s, dividend, period);
    const ValueId lowered = s.Add(Opcode::kIntSub, {dividend, period});
    const ValueId is_past = s.Add(Opcode::kIntLe, {period, dividend});
    const ValueId near = s.Add(Opcode::kSelect, {is_past, lowered, raised});
    const auto divide = [&] {
      return RaiseIfNegative(s, s.Add(Opcode::kIntRem, {dividend, period}), period);
    };
    s.Choose(id, s.Add(Opcode::kUintLt, {near, period}), near, divide, Splicer::Odds::kUnknown);
    return false;
  });
}

}  // namespace seamjit::ir
