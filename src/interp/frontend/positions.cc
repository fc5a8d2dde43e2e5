// Gives ops the positions that CPython gives their instructions. Where the rule depends on the
// release, the function's own code settles it.
#include <algorithm>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

bool SameEnd(const ir::Span& a, const ir::Span& b) {
  return a.end_line == b.end_line && a.end_column == b.end_column;
}

}  // namespace

const std::vector<ir::Span>& Lowering::CodeSpans() {
  if (code_spans_.empty()) code_spans_ = InstructionSpans(code_);
  return code_spans_;
}

bool Lowering::CodeHas(const Span& span) {
  return std::ranges::any_of(CodeSpans(), [&](const Span& other) {
    return other.line == span.line && other.column == span.column && SameEnd(other, span);
  });
}

// An attribute that spans lines stands at its name.
ir::Span Lowering::AttributeSpan(const Node& attribute) {
  Span span = attribute.span();
  if (span.line != span.end_line) {
    span.line = span.end_line;
    span.column = std::max(0, span.end_column - static_cast<int>(py::len(attribute.Field("attr"))));
  }
  return span;
}

// So does its call, if CPython compiled that as a method call.
ir::Span Lowering::CallSpan(const Node& call) {
  const Span whole = call.span();
  const Node callee = call["func"];
  if (!callee.Is(Syntax::kAttribute) || callee.span().end_line == whole.line) return whole;
  const Span name = AttributeSpan(callee);
  const Span from_name = {name.line, name.column, whole.end_line, whole.end_column};
  return CodeHas(whole) && !CodeHas(from_name) ? whole : from_name;
}

// The implicit work of `for`, `with` and `assert` stands at the statement, or at its subject.
ir::Span Lowering::HeaderSpan(const Node& statement, const Node& subject) {
  const Span whole = statement.span();
  return CodeHas(whole) ? whole : subject.span();
}

}  // namespace seamjit::interp
