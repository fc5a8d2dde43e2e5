// Lowers `try` and `with`. As in CPython, each way out gets its own copy of the clean-up.
#include "interp/frontend/lowering.h"

namespace seamjit::interp {

// Lowers `body`, with `leave` on every way out but an exception. Gives the block that those reach.
ir::BlockId Lowering::Protect(const Span& span, const Action& body, const Action& leave) {
  const BlockId outer = builder_.handler();
  const BlockId handler = builder_.NewBlockWithParam(span);
  enclosures_.push_back({.outer_handler = outer, .leave = leave});
  builder_.SetHandler(span, handler);
  body();
  enclosures_.pop_back();
  builder_.SetHandler(span, outer);
  if (leave && builder_.IsReachable()) leave();
  return handler;
}

// For a clean-up that is not the user's code, and so need not see the exception.
void Lowering::WithCleanup(const Span& span, const Action& body, const Action& cleanup) {
  const BlockId handler = Protect(span, body, cleanup);
  const BlockId done = builder_.NewBlock();
  builder_.Jump(span, done);
  builder_.Enter(handler);
  cleanup();
  builder_.Leave(span, Opcode::kReraise, {builder_.ParamOf(handler)});
  builder_.Enter(done);
}

// Lowers `handle` in the handler, with sys.exc_info() set. If it ends, it joins the current path.
void Lowering::Catch(const Span& span, BlockId handler,
                     const std::function<void(ValueId)>& handle) {
  const BlockId done = builder_.NewBlock();
  builder_.Jump(span, done);
  builder_.Enter(handler);
  const ValueId exception = builder_.ParamOf(handler);
  const ValueId previous = builder_.Emit(span, Opcode::kExceptionSwap, {exception});
  WithCleanup(
      span, [&] { handle(exception); },
      [&] { builder_.Emit(span, Opcode::kExceptionSwap, {previous}); });
  builder_.Jump(span, done);
  builder_.Enter(done);
}

void Lowering::Try(const Node& node) {
  const std::vector<Node> finally = node.List("finalbody");
  if (finally.empty()) return TryExcept(node);
  const Span span = node.span();
  const BlockId handler = Protect(span, [&] { TryExcept(node); }, [&] { Statements(finally); });
  Catch(span, handler, [&](ValueId exception) {
    Statements(finally);
    KeepIterators(span, 0);
    builder_.Leave(span, Opcode::kReraise, {exception});
  });
}

void Lowering::TryExcept(const Node& node) {
  const std::vector<Node> body = node.List("body");
  if (py::len(node.Field("handlers")) == 0) return Statements(body);
  const Span span = node.span();
  const BlockId handler = Protect(span, [&] { Statements(body); }, {});
  Statements(node.List("orelse"));
  Catch(span, handler, [&](ValueId exception) {
    if (node.Is(Syntax::kTryStar)) return ExceptStarClauses(node);
    ExceptClauses(node, exception);
  });
}

void Lowering::ExceptClauses(const Node& node, ValueId exception) {
  const BlockId handled = builder_.NewBlock();
  for (const Node& clause : node.List("handlers")) {
    const Span span = clause.span();
    const BlockId next = builder_.NewBlock();
    if (const Node type = clause["type"]) {
      Require(span, builder_.Emit(span, Opcode::kExceptionMatch, {exception, Expression(type)}),
              next);
    }
    const Action body = [&] { Statements(clause.List("body")); };
    if (clause["name"]) {
      const Variable variable = Resolve(clause.Text("name"));
      Store(span, variable, exception);
      WithCleanup(span, body, [&] { Unbind(span, variable); });
    } else {
      body();
    }
    builder_.Jump(span, handled);
    builder_.Enter(next);
  }
  builder_.Leave(node.span(), Opcode::kReraise, {exception});
  builder_.Enter(handled);
}

// No break, continue or return can leave these clauses, so one script can hold them all. Its bare
// `raise` hands them the exception with traceback and context untouched.
void Lowering::ExceptStarClauses(const Node& node) {
  const std::vector<Node> clauses = node.List("handlers");
  const Span first = clauses.front().span();
  const Span last = clauses.back().span();
  const Span span = {first.line, first.column, last.end_line, last.end_column};
  const Node statement(MakeNode("TryStar", span, ListOf(MakeNode("Raise", span)),
                                node.Field("handlers"), py::list(), py::list()));
  StatementScript(statement, "an except* clause");
}

void Lowering::With(const Node& node, size_t item_index) {
  const std::vector<Node> items = node.List("items");
  if (item_index == items.size()) return Statements(node.List("body"));
  const Node manager = items[item_index]["context_expr"];
  const Span span = HeaderSpan(node, manager);
  const ValueId methods = builder_.Emit(span, Opcode::kContextMethods, {Expression(manager)});
  const ValueId enter = TupleItem(span, methods, 0);
  const ValueId exit = TupleItem(span, methods, 1);
  const ValueId entered = builder_.Emit(span, Opcode::kPyCall, {enter});

  const Action body = [&] {
    if (const Node target = items[item_index]["optional_vars"]) Assign(target, entered);
    With(node, item_index + 1);
  };
  const Action leave = [&] {
    const ValueId none = Constant(span, py::none());
    builder_.Emit(span, Opcode::kPyCall, {exit, none, none, none});
  };
  Catch(span, Protect(span, body, leave), [&](ValueId exception) {
    const ValueId info = builder_.Emit(span, Opcode::kExceptionInfo, {exception});
    const ValueId suppress =
        builder_.Emit(span, Opcode::kPyCall,
                      {exit, TupleItem(span, info, 0), exception, TupleItem(span, info, 2)});
    const BlockId suppressed = builder_.NewBlock();
    StopIf(span, suppress, true, suppressed);
    builder_.Leave(span, Opcode::kReraise, {exception});
    builder_.Enter(suppressed);
  });
}

}  // namespace seamjit::interp
