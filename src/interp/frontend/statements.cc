// Lowers a function's body: sequences, branches, loops and the ways out of them.
#include <utility>

#include "interp/frontend/literals.h"
#include "interp/frontend/lowering.h"

namespace seamjit::interp {

Lowering::Lowering(py::handle code, py::handle globals, TrustedSource source, Variables variables,
                   Lowered& out)
    : code_(Borrow(code.ptr())),
      globals_(globals),
      source_(std::move(source)),
      variables_(std::move(variables)),
      out_(out),
      builder_(out.graph),
      own_constants_(code) {}

void Lowering::Function() {
  out_.graph.name = code_.attr("co_name").cast<std::string>();
  variables_.Allot(out_.graph.locals);
  const Node definition = source_.definition;
  MakeCells(definition.span());
  const std::vector<Node> body = definition.Body();
  const bool is_lambda = definition.Is(Syntax::kLambda);
  if (!is_lambda) Statements(body);
  if (builder_.IsReachable()) {
    const Span span = body.back().span();
    builder_.Leave(span, Opcode::kReturn,
                   {ExpressionOrNone(span, is_lambda ? body.back() : Node())});
  }
  MoveClosureSlotsLast();
}

void Lowering::Statements(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) {
    if (builder_.IsReachable()) Statement(node);
  }
}

void Lowering::Statement(const Node& node) {
  switch (node.kind()) {
    case Syntax::kPass:
    case Syntax::kGlobal:
    case Syntax::kNonlocal:
      return;
    case Syntax::kExpr:
      if (node["value"].Is(Syntax::kYield)) return Yield(node["value"]);
      if (const Node value = node["value"]; !value.Is(Syntax::kConstant)) Expression(value);
      return;
    case Syntax::kAssign:
      return Assignment(node);
    case Syntax::kAugAssign:
      return AugmentedAssignment(node);
    case Syntax::kAnnAssign:
      return AnnotatedAssignment(node);
    case Syntax::kDelete:
      for (const Node& target : node.List("targets")) Delete(target);
      return;
    case Syntax::kIf:
      return If(node);
    case Syntax::kWhile:
      return While(node);
    case Syntax::kFor:
      return For(node);
    case Syntax::kBreak:
    case Syntax::kContinue:
      return LeaveIteration(node);
    case Syntax::kReturn:
      return Return(node);
    case Syntax::kAssert:
      return Assert(node);
    case Syntax::kRaise:
      return Raise(node, "a raise statement");
    case Syntax::kTry:
    case Syntax::kTryStar:
      return Try(node);
    case Syntax::kWith:
      return With(node, 0);
    case Syntax::kMatch:
      return Match(node);
    case Syntax::kFunctionDef:
      return NestedFunction(node);
    case Syntax::kImport:
    case Syntax::kImportFrom:
      StatementScript(node, "an import");
      return;
    default:
      StatementScript(node, "a nested definition");
  }
}

void Lowering::If(const Node& node) {
  const Span span = node.span();
  const std::vector<Node> orelse = node.List("orelse");
  const BlockId yes = builder_.NewBlock();
  const BlockId no = builder_.NewBlock();
  const BlockId done = orelse.empty() ? no : builder_.NewBlock();
  Branch(node["test"], yes, no);
  builder_.Enter(yes);
  Statements(node.List("body"));
  builder_.Jump(span, done);
  if (!orelse.empty()) {
    builder_.Enter(no);
    Statements(orelse);
    builder_.Jump(span, done);
  }
  builder_.Enter(done);
}

void Lowering::While(const Node& node) {
  const BlockId header = builder_.NewBlock();
  const BlockId body = builder_.NewBlock();
  const BlockId exhausted = builder_.NewBlock();
  builder_.Jump(node.span(), header);
  builder_.Enter(header);
  Branch(node["test"], body, exhausted);
  builder_.Enter(body);
  LoopBody(node, header, exhausted, ir::kNone);
}

void Lowering::For(const Node& node) {
  const Node iterable = node["iter"];
  const Span span = HeaderSpan(node, iterable);
  if (ForInlined(node, span)) return;
  const ValueId iterator = builder_.Emit(span, Opcode::kPyIter, {Collection(iterable)});
  const BlockId header = builder_.NewBlock();
  const BlockId exhausted = builder_.NewBlock();
  Assign(node["target"], NextItem(span, iterator, header, exhausted));
  LoopBody(node, header, exhausted, IsRangeCall(iterable) ? ir::kNone : iterator);
}

// Enters a loop at its header.
ir::ValueId Lowering::NextItem(const Span& span, ValueId iterator, BlockId header,
                               BlockId exhausted) {
  builder_.Jump(span, header);
  builder_.Enter(header);
  const ValueId item = builder_.Emit(span, Opcode::kPyNext, {iterator});
  Require(span, builder_.Emit(span, Opcode::kIsBound, {item}), exhausted);
  return item;
}

bool Lowering::IsRangeCall(const Node& node) {
  return node.Is(Syntax::kCall) && node["func"].IsName("range");
}

// The body, and then the `else` clause.
void Lowering::LoopBody(const Node& node, BlockId header, BlockId exhausted, ValueId iterator) {
  const Span span = node.span();
  const std::vector<Node> orelse = node.List("orelse");
  const BlockId done = orelse.empty() ? exhausted : builder_.NewBlock();
  enclosures_.push_back({.outer_handler = builder_.handler(),
                         .break_target = done,
                         .continue_target = header,
                         .iterator = iterator});
  Statements(node.List("body"));
  enclosures_.pop_back();
  builder_.Jump(span, header);
  if (!orelse.empty()) {
    builder_.Enter(exhausted);
    Statements(orelse);
    builder_.Jump(span, done);
  }
  builder_.Enter(done);
}

// Leaves all but the outermost `depth` enclosures, and ends the block with `go`.
void Lowering::Unwind(const Span& span, size_t depth, const Action& go) {
  const std::vector<Enclosure> all = enclosures_;
  const BlockId handler = builder_.handler();
  while (enclosures_.size() > depth) {
    KeepIterators(span, enclosures_.size() - 1);
    const Enclosure left = std::move(enclosures_.back());
    enclosures_.pop_back();
    if (!left.leave) continue;
    builder_.SetHandler(span, left.outer_handler);
    left.leave();
  }
  go();
  enclosures_ = all;
  builder_.SetHandler(span, handler);
}

void Lowering::LeaveIteration(const Node& node) {
  const Span span = node.span();
  const bool is_break = node.Is(Syntax::kBreak);
  const auto way = is_break ? &Enclosure::break_target : &Enclosure::continue_target;
  size_t index = enclosures_.size() - 1;
  while (enclosures_[index].*way == ir::kNone) --index;
  const BlockId target = enclosures_[index].*way;
  Unwind(span, is_break ? index : index + 1, [&] { builder_.Jump(span, target); });
}

void Lowering::Return(const Node& node) {
  const Span span = node.span();
  const ValueId value = ExpressionOrNone(span, node["value"]);
  Unwind(span, 0, [&] {
    if (generator_end_ != ir::kNone) return builder_.Jump(span, generator_end_);
    builder_.Leave(span, Opcode::kReturn, {value});
  });
}

void Lowering::Assert(const Node& node) {
  if (!AssertsEnabled()) return;
  const BlockId passed = builder_.NewBlock();
  const BlockId failed = builder_.NewBlock();
  const Node test = node["test"];
  Branch(test, passed, failed);
  builder_.Enter(failed);
  const py::object never = MakeNode("Constant", test.span(), false);
  const Node failure(MakeNode("Assert", HeaderSpan(node, test), never, node.Field("msg")));
  Raise(failure, "a failed assertion");
  builder_.Enter(passed);
}

void Lowering::Raise(const Node& statement, const char* reason) {
  StatementScript(statement, reason);
  KeepIterators(statement.span(), 0);
  builder_.Leave(statement.span(), Opcode::kUnreachable);
}

// A generator closes when its loop is left, not as soon as the loop is sure to be left. So the
// way out uses the iterators of the enclosures from `depth` on.
void Lowering::KeepIterators(const Span& span, size_t depth) {
  for (size_t i = enclosures_.size(); i > depth; --i) {
    const ValueId iterator = enclosures_[i - 1].iterator;
    if (iterator != ir::kNone) builder_.Emit(span, Opcode::kKeep, {iterator});
  }
}

}  // namespace seamjit::interp
