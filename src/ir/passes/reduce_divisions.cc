#include "ir/passes/reduce_divisions.h"

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/loops/preheader.h"
#include "ir/splicer.h"

namespace seamjit::ir {
namespace {

bool IsSignedDivision(Opcode code) { return code == Opcode::kIntDiv || code == Opcode::kIntRem; }

// LLVM sees to constant divisors.
bool DividesByVariable(const Graph& graph, const Op& op) {
  const bool divides =
      IsSignedDivision(op.code) || op.code == Opcode::kUintDiv || op.code == Opcode::kUintRem;
  return divides && op.type == Type::kI64 && !graph.IntegerOf(op.operands[1]);
}

// The check for zero may still be in the loop.
ValueId AddReciprocal(Preheader& ahead, ValueId divisor) {
  const ValueId is_zero = ahead.Add(Opcode::kIntEq, {divisor, ahead.Integer(0)});
  const ValueId safe = ahead.Add(Opcode::kSelect, {is_zero, ahead.Integer(1), divisor});
  return ahead.Add(Opcode::kUintDiv, {ahead.Integer(-1), safe});
}

// By division. Each is worked out ahead of the outermost loop that allows it.
std::map<ValueId, ValueId> AddReciprocals(Graph& graph) {
  const Cfg cfg(graph);
  std::vector<BlockId> home = DefiningBlocks(graph, cfg);
  std::map<ValueId, ValueId> by_division;
  for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
    std::map<ValueId, std::vector<ValueId>> by_divisor;
    for (const BlockId block : cfg.loops[loop].blocks) {
      for (const ValueId id : graph.blocks[block].ops) {
        const Op& op = graph.ops[id];
        if (DividesByVariable(graph, op) && !by_division.contains(id) &&
            !cfg.Contains(loop, home[op.operands[1]])) {
          by_divisor[op.operands[1]].push_back(id);
        }
      }
    }
    if (by_divisor.empty()) continue;
    std::optional<Preheader> preheader = Preheader::Of(graph, cfg, home, loop);
    if (!preheader) continue;
    for (const auto& [divisor, divisions] : by_divisor) {
      const ValueId reciprocal = AddReciprocal(*preheader, divisor);
      for (const ValueId id : divisions) by_division[id] = reciprocal;
      graph.remarks.push_back(
          {graph.ops[divisions[0]].span, "a division is made by a multiplication"});
    }
  }
  return by_division;
}

// The op that gives the result for operands taken as unsigned.
Op DivisionBy(Splicer& s, const Op& division, ValueId reciprocal) {
  const ValueId dividend = division.operands[0];
  const ValueId divisor = division.operands[1];
  const auto resize = [&](ValueId value, Type type) {
    return s.Add({.code = Opcode::kUintResize, .type = type, .operands = {value}});
  };
  const ValueId product =
      s.Add(Opcode::kIntMul, {resize(dividend, Type::kI128), resize(reciprocal, Type::kI128)});
  const ValueId quotient =
      resize(s.Add(Opcode::kUintShr, {product, resize(s.Integer(64), Type::kI128)}), Type::kI64);
  const ValueId rest =
      s.Add(Opcode::kIntSub, {dividend, s.Add(Opcode::kIntMul, {quotient, divisor})});
  Op result{.type = Type::kI64, .span = division.span};
  if (division.code == Opcode::kIntDiv || division.code == Opcode::kUintDiv) {
    result.code = Opcode::kIntAdd;
    result.operands = {quotient, resize(s.Add(Opcode::kUintLe, {divisor, rest}), Type::kI64)};
  } else {
    // Written as a minimum, which LLVM never turns into a branch.
    const ValueId less = s.Add(Opcode::kIntSub, {rest, divisor});
    result.code = Opcode::kSelect;
    result.operands = {s.Add(Opcode::kUintLt, {less, rest}), less, rest};
  }
  return result;
}

}  // namespace

void ReduceDivisions(Graph& graph) {
  const std::map<ValueId, ValueId> reciprocals = AddReciprocals(graph);
  if (reciprocals.empty()) return;
  Splicer s(graph);
  s.Rewrite([&](ValueId id) {
    const auto found = reciprocals.find(id);
    if (found == reciprocals.end()) return true;
    const Op division = graph.ops[id];
    Op reduced = DivisionBy(s, division, found->second);
    if (!IsSignedDivision(division.code)) {
      graph.ops[id] = std::move(reduced);
      return true;
    }
    const ValueId signs = s.Add(Opcode::kIntOr, division.operands);
    const ValueId are_natural = s.Add(Opcode::kIntLe, {s.Integer(0), signs});
    s.Choose(id, are_natural, s.Add(std::move(reduced)), [&] { return s.Add(division); });
    return false;
  });
}

}  // namespace seamjit::ir
