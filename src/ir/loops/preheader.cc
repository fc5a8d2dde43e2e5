#include "ir/loops/preheader.h"

#include <algorithm>
#include <utility>

namespace seamjit::ir {

std::optional<Preheader> Preheader::Of(Graph& graph, const Cfg& cfg, std::vector<BlockId>& home,
                                       int loop) {
  const Loop& shape = cfg.loops[loop];
  if (shape.header == 0 || cfg.predecessors[shape.header].size() != shape.latches.size() + 1) {
    return std::nullopt;
  }
  const BlockId block = cfg.dominator[shape.header];
  if (graph.Terminator(block).code != Opcode::kJump) return std::nullopt;

  // Pure ops after the marker, such as the counter's first value, change no state that it holds.
  std::vector<ValueId>& ops = graph.blocks[block].ops;
  const auto marker = std::find_if_not(ops.rbegin() + 1, ops.rend(),
                                       [&](ValueId id) { return IsPure(graph.ops[id]); });
  if (marker == ops.rend() || graph.ops[*marker].code != Opcode::kLoopEntry) return std::nullopt;
  std::rotate(ops.rbegin() + 1, marker, marker + 1);
  return Preheader(graph, home, block);
}

void Preheader::Adopt(ValueId op) {
  std::vector<ValueId>& ops = graph_.blocks[block_].ops;
  const auto marker = ops.end() - 2;
  if (Op& adopted = graph_.ops[op]; HasEffect(adopted, kExits)) {
    adopted.exit.snapshot = graph_.ops[*marker].exit.snapshot;
    // A safepoint's exit is no failed test, and says what it always said.
    if (adopted.code != Opcode::kSafepoint) adopted.exit.reason = Reason::kPretest;
  }
  ops.insert(marker, op);
  home_.resize(graph_.ops.size(), kNone);
  home_[op] = block_;
}

ValueId Preheader::Add(Op op) {
  const ValueId id = graph_.Add(std::move(op));
  Adopt(id);
  return id;
}

ValueId Preheader::Add(Opcode code, std::vector<ValueId> operands, int32_t site) {
  std::vector<Type> types;
  types.reserve(operands.size());
  for (ValueId operand : operands) types.push_back(graph_.ops[operand].type);
  return Add({.code = code,
              .type = ResultType(code, types, Type::kVoid),
              .operands = std::move(operands),
              .exit = {.site = site}});
}

ValueId Preheader::Integer(int64_t number) {
  return Add({.code = Opcode::kConst, .type = Type::kI64, .number = number});
}

ValueId Preheader::Trips(std::span<const CountedTest> tests, int32_t site) {
  ValueId fewest = kNone;
  for (const CountedTest& test : tests) {
    const ValueId trips = graph_.IntegerOf(test.first) == 0
                              ? test.bound
                              : Add(Opcode::kIntSubChecked, {test.bound, test.first}, site);
    fewest = fewest == kNone
                 ? trips
                 : Add(Opcode::kSelect, {Add(Opcode::kIntLt, {trips, fewest}), trips, fewest});
  }
  return fewest;
}

}  // namespace seamjit::ir
