// The evaluator of the golden tests. Constant n is the integer n, and 1 and 0 are True and False.
#pragma once

#include <algorithm>

#include "ir/evaluator.h"

namespace seamjit::ir {

class CountingEvaluator final : public Evaluator {
 public:
  std::optional<Constant> Evaluate(const Op& op, std::span<const int64_t> operands) override {
    const int64_t a = operands.front();
    const int64_t b = operands.back();
    const auto constant = [](int64_t value) { return Constant{value, std::to_string(value)}; };
    if (op.code == Opcode::kPyTruth) return constant(a != 0 ? 1 : 0);
    if (op.code == Opcode::kPyNot) return constant(1 - a);
    if (op.code == Opcode::kPyIs) return constant(a == b ? 1 : 0);
    if (op.text == "+") return constant(a + b);
    if (op.text == "//" && b != 0) return constant(a / b);
    return std::nullopt;
  }

  size_t ArmTaken(const Op& branch, int64_t selector) override {
    if (branch.code == Opcode::kSwitch) return selector == 1 ? 0 : 1;
    return std::min<size_t>(selector, branch.arms.size() - 1);
  }
};

}  // namespace seamjit::ir
