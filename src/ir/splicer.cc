#include "ir/splicer.h"

#include <bit>
#include <utility>

#include "ir/analysis/cfg.h"

namespace seamjit::ir {

void Splicer::Rewrite(const std::function<bool(ValueId)>& visit) {
  const Cfg cfg(graph_);
  for (const BlockId block : cfg.order) {
    block_ = block;
    for (const ValueId id : std::exchange(graph_.blocks[block].ops, {})) {
      span_ = graph_.ops[id].span;
      if (visit(id)) graph_.blocks[block_].ops.push_back(id);
    }
  }
}

ValueId Splicer::Add(Op op) {
  op.span = span_;
  return graph_.Append(block_, std::move(op));
}

ValueId Splicer::Add(Opcode code, std::vector<ValueId> operands, std::string text) {
  std::vector<Type> types;
  types.reserve(operands.size());
  for (const ValueId operand : operands) types.push_back(graph_.ops[operand].type);
  return Add({.code = code,
              .type = ResultType(code, types, Type::kVoid),
              .operands = std::move(operands),
              .text = std::move(text)});
}

ValueId Splicer::Float(double number) {
  return Constant(Type::kF64, std::bit_cast<int64_t>(number));
}

ValueId Splicer::Constant(Type type, int64_t bits) {
  const ValueId id = graph_.Add({.code = Opcode::kConst, .type = type, .number = bits});
  std::vector<ValueId>& entry = graph_.blocks[0].ops;
  entry.insert(entry.begin(), id);
  return id;
}

void Splicer::Choose(ValueId op, ValueId is_usual, ValueId usual,
                     const std::function<ValueId()>& rare, Odds odds) {
  const BlockId first = graph_.AddBlock();
  const BlockId second = graph_.AddBlock();
  const BlockId join = graph_.AddBlock();
  Add({.code = Opcode::kSwitch,
       .operands = {is_usual},
       .number = static_cast<int64_t>(odds),
       .arms = {{first}, {second}}});
  block_ = first;
  Add({.code = Opcode::kJump, .arms = {{join, {usual}}}});
  block_ = second;
  const ValueId other = rare();
  Add({.code = Opcode::kJump, .arms = {{join, {other}}}});
  block_ = join;
  graph_.ops[op] = {.code = Opcode::kParam, .type = graph_.ops[op].type};
  graph_.blocks[join].params = {op};
}

}  // namespace seamjit::ir
