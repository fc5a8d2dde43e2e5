#include "exec/specialize/arrays/linear_algebra.h"

#include "exec/kernels/linalg.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

// The first operand is a square matrix. An array result has the last operand's shape. NumPy works
// in float64, and rounds the result if every operand is float32.
Lowering Factored(const char* name, KernelFunction kernel, size_t count, bool gives_array) {
  return [=](Tracer& t, const Arguments& arguments) -> Ref {
    const auto is_real = [](const Ref& value) {
      return value->IsArray() && value->rank() <= 2 && !In(value->dtype(), kComplexes);
    };
    Refs operands = arguments.values;
    if (!arguments.ArePositional(count, count) || !std::ranges::all_of(operands, is_real) ||
        operands[0]->rank() != 2 || !AssumeIgnored(t, kUnderflowError)) {
      return nullptr;
    }
    const bool is_single = std::ranges::all_of(
        operands, [](const Ref& operand) { return operand->dtype() == kFloat32; });
    Ids words = {t.Int(0)};
    for (Ref& operand : operands) {
      t.Guard(t.Eq(operand->extent(0), operands[0]->extent(1)), Reason::kShape);
      operand = Evaluate(t, Must(CastTo(t, operand, kFloat64)));
      const bool is_matrix = operand->rank() == 2;
      words.insert(words.end(), {operand->parts[kData], operand->extent(0),
                                 is_matrix ? operand->extent(1) : t.Int(1), operand->stride(0),
                                 is_matrix ? operand->stride(1) : t.Int(0)});
    }
    Ref result;
    if (gives_array) {
      result = NewArray(t, kFloat64, operands.back()->shape(), Layout::kC, false);
      words[0] = result->parts[kData];
      t.spec.written_alias_sets.insert(result->alias_set);
      operands.push_back(result);
    }
    CallKernel(t, name, kernel, words, operands);
    int word = 0;
    if (!gives_array) result = t.ReadWords(ScalarType(Only(kFloat64)), word);
    return is_single ? Must(WarnsUnderAnotherName(t, CastTo(t, result, kFloat32))) : result;
  };
}

}  // namespace

void AddLinearAlgebra(LoweringTable& table) {
  table["numpy.linalg.solve"] = Factored("solve", SolveKernel, 2, true);
  table["numpy.linalg.inv"] = Factored("inv", InverseKernel, 1, true);
  table["numpy.linalg.cholesky"] = Factored("cholesky", CholeskyKernel, 1, true);
  table["numpy.linalg.det"] = Factored("det", DeterminantKernel, 1, false);
}

}  // namespace seamjit::exec::specialize
