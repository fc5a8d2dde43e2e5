// Runs ops on constants ahead of time, with the code that PyExecuteRuntime would have used.
//
// A result is null where the op would raise, warn or meet a floating-point error.
#pragma once

#include "interp/py_execute.h"
#include "ir/evaluator.h"

namespace seamjit::interp {

// An operator, test or subscript on small immutable operands. The result is a small number or a
// part of an operand, so sharing it between runs cannot be seen. NumPy's scalars need `original`,
// the code of the function that the op belongs to.
py::object FoldOp(const ir::Op& op, Operands operands, py::handle original = {});

// The same for a py.call. `name` is the callee's, such as "math.sqrt", if it is the genuine one.
// The result may also be a new tuple of numbers, which must be built again on each run.
py::object FoldCall(const ir::Op& op, std::string_view name, Operands operands,
                    py::handle original);

// Any op that the caller knows to be pure and cheap. The user's warning filters, warning registries
// and np.errstate neither affect it nor are changed.
py::object RunStrictly(const ir::Op& op, Operands operands, py::handle original);

// Serves the fold pass, and adds its results to `constants`.
class ConstantEvaluator final : public ir::Evaluator {
 public:
  explicit ConstantEvaluator(py::list constants) : constants_(std::move(constants)) {}

  std::optional<Constant> Evaluate(const ir::Op& op, std::span<const int64_t> operands) override;
  size_t ArmTaken(const ir::Op& branch, int64_t selector) override;

 private:
  py::list constants_;
};

}  // namespace seamjit::interp
