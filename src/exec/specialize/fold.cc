#include "exec/specialize/fold.h"

#include "exec/known_callables.h"
#include "exec/specialize/arrays/fold_products.h"
#include "exec/specialize/objects/objects.h"
#include "interp/folding.h"

namespace seamjit::exec::specialize {
namespace {

Ref FoldScalars(Tracer& t, const ir::Op& op) {
  std::vector<PyObject*> literals;
  for (const Ref& operand : t.state.operands) {
    if (operand->literal == nullptr) return nullptr;
    literals.push_back(operand->literal);
  }
  const py::handle code = t.frame().unit->code;
  const py::object result = op.code == Opcode::kPyCall
                                ? FoldCall(op, NameOfCallable(literals[0]), literals, code)
                                : FoldOp(op, literals, code);
  if (!result) return nullptr;
  if (!PyTuple_CheckExact(result.ptr())) return FromLiteral(t, result.ptr());
  Refs items;
  for (const py::handle item : result) items.push_back(FromLiteral(t, item.ptr()));
  return MakeGroup(Form::kTuple, std::move(items));
}

}  // namespace

Ref FoldLiterals(Tracer& t, const Step& step) {
  const ir::Op& op = t.frame().unit->graph().ops[step.op];
  Ref result = FoldProductPart(t, step.op);
  if (!result && (op.code == Opcode::kPyUnary || op.code == Opcode::kPyBinary ||
                  op.code == Opcode::kPyInPlace || op.code == Opcode::kPyCompare ||
                  op.code == Opcode::kPyCall)) {
    result = FoldScalars(t, op);
  }
  t.spec.has_numeric_work |= result != nullptr;
  return result;
}

}  // namespace seamjit::exec::specialize
