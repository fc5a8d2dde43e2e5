// Lowers `match`. Patterns that take the subject apart are scripts; the rest are ops.
#include <algorithm>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

// Whether the pattern only compares the whole subject, and binds nothing.
bool IsSimple(const Node& pattern) {
  switch (pattern.kind()) {
    case Syntax::kMatchValue:
    case Syntax::kMatchSingleton:
      return true;
    case Syntax::kMatchAs:
      return !pattern["name"];
    case Syntax::kMatchOr:
      return std::ranges::all_of(pattern.List("patterns"), IsSimple);
    default:
      return false;
  }
}

}  // namespace

void Lowering::Match(const Node& node) {
  const ValueId subject = Expression(node["subject"]);
  const BlockId done = builder_.NewBlock();
  for (const Node& clause : node.List("cases")) {
    const Node pattern = clause["pattern"];
    const BlockId mismatch = builder_.NewBlock();
    const bool captures = pattern.Is(Syntax::kMatchAs) && pattern["name"];
    const Node test = captures ? pattern["pattern"] : pattern;
    if (test && !IsSimple(test)) {
      ScriptPattern(pattern, subject, mismatch);
    } else {
      if (test) SimplePattern(test, subject, mismatch);
      if (captures) Store(pattern.span(), Resolve(pattern.Text("name")), subject);
    }
    if (const Node guard = clause["guard"]) {
      const BlockId body = builder_.NewBlock();
      Branch(guard, body, mismatch);
      builder_.Enter(body);
    }
    Statements(clause.List("body"));
    builder_.Jump(pattern.span(), done);
    builder_.Enter(mismatch);
  }
  builder_.Jump(node.span(), done);
  builder_.Enter(done);
}

void Lowering::SimplePattern(const Node& pattern, ValueId subject, BlockId mismatch) {
  const Span span = pattern.span();
  if (pattern.Is(Syntax::kMatchValue)) {
    const ValueId value = Expression(pattern["value"]);
    Require(span, Truth(span, Named(span, Opcode::kPyCompare, "==", {subject, value})), mismatch);
  } else if (pattern.Is(Syntax::kMatchSingleton)) {
    const ValueId value = Constant(span, pattern.Field("value"));
    Require(span, builder_.Emit(span, Opcode::kPyIs, {subject, value}), mismatch);
  } else if (pattern.Is(Syntax::kMatchOr)) {
    const BlockId matched = builder_.NewBlock();
    for (const Node& alternative : pattern.List("patterns")) {
      const BlockId next = builder_.NewBlock();
      SimplePattern(alternative, subject, next);
      builder_.Jump(span, matched);
      builder_.Enter(next);
    }
    builder_.Jump(span, mismatch);
    builder_.Enter(matched);
  }
}

void Lowering::ScriptPattern(const Node& pattern, ValueId subject, BlockId mismatch) {
  const Span span = pattern.span();
  const auto give = [&](bool matched) {
    return MakeNode("Return", span, MakeNode("Constant", span, matched));
  };
  const py::object clause =
      MakePart("match_case", pattern.object(), py::none(), ListOf(give(true)));
  const Node match(MakeNode("Match", span, MakeName(kScriptInput, "Load", span), ListOf(clause)));
  const ValueId matched =
      EmitScript(span, {match, Node(give(false))}, "a structural pattern", subject);
  Require(span, Truth(span, matched), mismatch);
}

}  // namespace seamjit::interp
