// What the fold pass asks of the graph's owner, who alone knows what its constants are.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "ir/graph.h"

namespace seamjit::ir {

// A constant is known by the `number` of its `object` op, which is never negative.
class Evaluator {
 public:
  struct Constant {
    int64_t number = 0;
    std::string text;
  };

  virtual ~Evaluator() = default;

  // The op's result, or nothing if anyone could tell that the op had not run.
  virtual std::optional<Constant> Evaluate(const Op& op, std::span<const int64_t> operands) = 0;
  // The arm that a switch or a switch_layer takes.
  virtual size_t ArmTaken(const Op& branch, int64_t selector) = 0;
};

}  // namespace seamjit::ir
