// Lowers tests and the expressions that branch, asking for a truth value just when CPython does.
#include "interp/frontend/literals.h"
#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

// Whether, in the value `(a and b) or c`, a false `a` goes to `c` without being tested again.
bool SkipsSecondTest(int inner_line, int outer_line) {
  constexpr int kMinor = PY_MINOR_VERSION;
  return kMinor >= 14 || (kMinor == 11 && inner_line == outer_line);
}

}  // namespace

ir::ValueId Lowering::Truth(const Span& span, ValueId value) {
  const Opcode code = out_.graph.ops[value].code;
  if (code == Opcode::kPyIs || code == Opcode::kPyIn || code == Opcode::kPyNot) return value;
  return builder_.Emit(span, Opcode::kPyTruth, {value});
}

// Goes on in a new block if the condition is True.
void Lowering::Require(const Span& span, ValueId condition, BlockId otherwise) {
  const BlockId next = builder_.NewBlock();
  builder_.Switch(span, condition, next, otherwise);
  builder_.Enter(next);
}

void Lowering::Branch(const Node& test, BlockId yes, BlockId no) {
  const Span span = test.span();
  if (const py::object value = LiteralValue(test)) {
    builder_.Jump(span, py::bool_(value) ? yes : no);
  } else if (test.Is(Syntax::kUnaryOp) && test["op"].Is(Syntax::kNot)) {
    Branch(test["operand"], /*yes=*/no, /*no=*/yes);
  } else if (test.Is(Syntax::kBoolOp)) {
    const bool is_or = test["op"].Is(Syntax::kOr);
    const std::vector<Node> operands = test.List("values");
    for (size_t i = 0; i + 1 < operands.size(); ++i) {
      const BlockId next = builder_.NewBlock();
      Branch(operands[i], is_or ? yes : next, is_or ? next : no);
      builder_.Enter(next);
    }
    Branch(operands.back(), yes, no);
  } else if (test.Is(Syntax::kIfExp)) {
    const BlockId first = builder_.NewBlock();
    const BlockId second = builder_.NewBlock();
    Branch(test["test"], first, second);
    builder_.Enter(first);
    Branch(test["body"], yes, no);
    builder_.Enter(second);
    Branch(test["orelse"], yes, no);
  } else {
    const ValueId value = test.Is(Syntax::kCompare) ? ComparisonChain(test, no) : Expression(test);
    builder_.Switch(span, Truth(span, value), yes, no);
  }
}

// Goes to `stop` if the value's truth is `truth`, passing the value if `stop` takes one.
void Lowering::StopIf(const Span& span, ValueId value, bool truth, BlockId stop) {
  const bool passes_value = !out_.graph.blocks[stop].params.empty();
  const BlockId arm = passes_value ? builder_.NewBlock() : stop;
  const BlockId next = builder_.NewBlock();
  builder_.Switch(span, Truth(span, value), truth ? arm : next, truth ? next : arm);
  if (passes_value) {
    builder_.Enter(arm);
    builder_.Jump(span, stop, {value});
  }
  builder_.Enter(next);
}

// Evaluates an operand, other than the last, of the `and` or `or` at `outer`.
void Lowering::ShortCircuit(const Node& operand, const Span& outer, bool truth, BlockId stop) {
  const Span span = operand.span();
  if (operand.Is(Syntax::kIfExp)) {
    // Only the `else` arm runs straight into the outer test, so only it can skip that.
    const BlockId first = builder_.NewBlock();
    const BlockId second = builder_.NewBlock();
    const BlockId next = builder_.NewBlock();
    Branch(operand["test"], first, second);
    builder_.Enter(first);
    StopIf(outer, Expression(operand["body"]), truth, stop);
    builder_.Jump(span, next);
    builder_.Enter(second);
    ShortCircuit(operand["orelse"], outer, truth, stop);
    builder_.Jump(span, next);
    builder_.Enter(next);
    return;
  }
  if (!operand.Is(Syntax::kBoolOp) || !SkipsSecondTest(span.line, outer.line)) {
    StopIf(outer, Expression(operand), truth, stop);
    return;
  }
  const bool inner_truth = operand["op"].Is(Syntax::kOr);
  const BlockId next = builder_.NewBlock();
  const std::vector<Node> operands = operand.List("values");
  for (size_t i = 0; i + 1 < operands.size(); ++i) {
    ShortCircuit(operands[i], span, inner_truth, inner_truth == truth ? stop : next);
  }
  ShortCircuit(operands.back(), outer, truth, stop);
  builder_.Jump(span, next);
  builder_.Enter(next);
}

ir::ValueId Lowering::BoolOperation(const Node& node) {
  const Span span = node.span();
  const BlockId done = builder_.NewBlockWithParam(span);
  const std::vector<Node> operands = node.List("values");
  for (size_t i = 0; i + 1 < operands.size(); ++i) {
    ShortCircuit(operands[i], span, node["op"].Is(Syntax::kOr), done);
  }
  builder_.Jump(span, done, {Expression(operands.back())});
  builder_.Enter(done);
  return builder_.ParamOf(done);
}

ir::ValueId Lowering::Conditional(const Node& node) {
  const Span span = node.span();
  const BlockId first = builder_.NewBlock();
  const BlockId second = builder_.NewBlock();
  const BlockId done = builder_.NewBlockWithParam(span);
  Branch(node["test"], first, second);
  builder_.Enter(first);
  builder_.Jump(span, done, {Expression(node["body"])});
  builder_.Enter(second);
  builder_.Jump(span, done, {Expression(node["orelse"])});
  builder_.Enter(done);
  return builder_.ParamOf(done);
}

ir::ValueId Lowering::Comparison(const Span& span, const Node& op, ValueId left, ValueId right) {
  const bool is_identity = op.Is(Syntax::kIs) || op.Is(Syntax::kIsNot);
  if (!is_identity && !op.Is(Syntax::kIn) && !op.Is(Syntax::kNotIn)) {
    return Named(span, Opcode::kPyCompare, op.Spelling(), {left, right});
  }
  const ValueId holds =
      builder_.Emit(span, is_identity ? Opcode::kPyIs : Opcode::kPyIn, {left, right});
  const bool negated = op.Is(Syntax::kIsNot) || op.Is(Syntax::kNotIn);
  return negated ? builder_.Emit(span, Opcode::kPyNot, {holds}) : holds;
}

// Gives the last comparison's result. An earlier one that is false goes to `stop`.
ir::ValueId Lowering::ComparisonChain(const Node& node, BlockId stop) {
  const Span span = node.span();
  const std::vector<Node> ops = node.List("ops");
  const std::vector<Node> operands = node.List("comparators");
  ValueId left = Expression(node["left"]);
  for (size_t i = 0; i + 1 < ops.size(); ++i) {
    const ValueId right = Expression(operands[i]);
    StopIf(span, Comparison(span, ops[i], left, right), false, stop);
    left = right;
  }
  const bool searches = ops.back().Is(Syntax::kIn) || ops.back().Is(Syntax::kNotIn);
  const ValueId last = searches ? Collection(operands.back()) : Expression(operands.back());
  return Comparison(span, ops.back(), left, last);
}

ir::ValueId Lowering::Compare(const Node& node) {
  if (py::len(node.Field("ops")) == 1) return ComparisonChain(node, ir::kNone);
  const Span span = node.span();
  const BlockId done = builder_.NewBlockWithParam(span);
  builder_.Jump(span, done, {ComparisonChain(node, done)});
  builder_.Enter(done);
  return builder_.ParamOf(done);
}

}  // namespace seamjit::interp
