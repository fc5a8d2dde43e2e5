// Lowers comprehensions and generator expressions to loops.
#include <opcode.h>

#include <algorithm>
#include <tuple>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

constexpr bool kComprehensionsHaveFrames = PY_VERSION_HEX < 0x030C0000;

bool HasOwnFrame(const Node& comprehension) {
  return kComprehensionsHaveFrames || comprehension.Is(Syntax::kGeneratorExp);
}

// `[*each for each in lists]` and `{**each for each in dicts}`, from Python 3.15.
bool UnpacksItems(const Node& comprehension) {
  return comprehension.Is(Syntax::kDictComp) ? !comprehension["value"]
                                             : comprehension["elt"].Is(Syntax::kStarred);
}

// Everything but the first iterable, which is evaluated outside.
std::vector<Node> InnerParts(const Node& comprehension) {
  std::vector<Node> parts = comprehension.Children();
  const Node first = comprehension.List("generators").front();
  std::erase_if(parts, [&](const Node& part) { return part.object().is(first.object()); });
  parts.push_back(first["target"]);
  for (const Node& test : first.List("ifs")) parts.push_back(test);
  return parts;
}

// The code object that binds the comprehension's first target. Null if it cannot be told.
py::object CodeOfComprehension(const Node& comprehension, py::handle outer) {
  const ir::Span target = comprehension.List("generators").front()["target"].span();
  for (py::object& code : NestedCode(outer)) {
    const bool binds_target = std::ranges::any_of(InstructionSpans(code), [&](const ir::Span& at) {
      return at.line == target.line && at.column == target.column;
    });
    if (binds_target) return std::move(code);
  }
  return {};
}

// Depending on the release, a clause's implicit work stands at its iterable or at the whole.
ir::Span ClauseSpan(const Node& comprehension, const Node& clause, py::handle code) {
  const ir::Span iterable = clause["iter"].span();
  const py::tuple wanted =
      py::make_tuple(iterable.line, iterable.end_line, iterable.column, iterable.end_column);
  const auto bytes = code.attr("co_code").cast<std::string>();
  size_t offset = 0;
  for (const py::handle position : code.attr("co_positions")()) {
    if (static_cast<uint8_t>(bytes[offset]) == FOR_ITER && position.equal(wanted)) return iterable;
    offset += 2;
  }
  return comprehension.span();
}

}  // namespace

// Nothing if it must stay a script.
std::optional<Lowering::Scope> Lowering::ScopeOfComprehension(const Node& node) {
  const NameUses uses = FindNameUses(InnerParts(node), source_.class_name);
  if (uses.contains("super") || UnpacksItems(node)) return std::nullopt;
  Scope scope = CurrentScope();
  if (HasOwnFrame(node)) {
    scope.code = CodeOfComprehension(node, code_);
    if (!scope.code || (AsCode(scope.code)->co_flags & CO_ASYNC_GENERATOR) != 0)
      return std::nullopt;
    scope.constants = OwnConstants(scope.code);
    scope.frame = kNewFrame;
  }
  std::vector<Node> targets;
  for (const Node& clause : node.List("generators")) targets.push_back(clause["target"]);
  scope.variables =
      variables_.Nested(FindNameUses(targets, source_.class_name), uses, HasOwnFrame(node));
  return scope;
}

// `items` are those of clause `index`.
void Lowering::Clauses(const Node& node, size_t index, const Feed& items, const Action& innermost) {
  const std::vector<Node> clauses = node.List("generators");
  if (index == 0) MakeCells(node.span());
  items(ClauseSpan(node, clauses[index], code_), [&](ValueId item) {
    Assign(clauses[index]["target"], item);
    const BlockId next = builder_.NewBlock();
    for (const Node& test : clauses[index].List("ifs")) {
      const BlockId passed = builder_.NewBlock();
      Branch(test, passed, next);
      builder_.Enter(passed);
    }
    if (index + 1 == clauses.size()) {
      innermost();
    } else {
      const Node& inner = clauses[index + 1];
      Clauses(node, index + 1, Items(inner["iter"], ClauseSpan(node, inner, code_)), innermost);
    }
    builder_.Jump(node.span(), next);
    builder_.Enter(next);
  });
}

Lowering::Feed Lowering::FirstItems(const Node& node, const Scope& scope) {
  const Node clause = node.List("generators").front();
  // From Python 3.15 a generator expression calls `iter` itself, as it is made.
  const bool is_at_whole = PY_VERSION_HEX >= 0x030F0000 && node.Is(Syntax::kGeneratorExp);
  return Items(clause["iter"], is_at_whole ? node.span() : ClauseSpan(node, clause, scope.code));
}

ir::ValueId Lowering::NewCollection(const Span& span, Syntax kind) {
  if (kind == Syntax::kListComp) return builder_.Emit(span, Opcode::kPyList);
  if (kind == Syntax::kDictComp) return builder_.Emit(span, Opcode::kPyDict);
  auto* type = reinterpret_cast<PyObject*>(&PySet_Type);
  return builder_.Emit(span, Opcode::kPyCall, {KnownObject(span, type)});
}

void Lowering::AddItem(const Span& span, Syntax kind, ValueId collection, ValueId item) {
  const char* method = kind == Syntax::kListComp ? "append" : "add";
  builder_.Emit(span, Opcode::kPyCall,
                {Named(span, Opcode::kPyGetAttr, method, {collection}), item});
}

ir::ValueId Lowering::Comprehension(const Node& node) {
  const std::optional<Scope> scope = ScopeOfComprehension(node);
  if (!scope) return ExpressionScript(node, "a comprehension");
  const Span span = node.span();
  const Feed items = FirstItems(node, *scope);
  const ValueId result = NewCollection(span, node.kind());
  const Action add = [&] {
    if (!node.Is(Syntax::kDictComp)) {
      const Node item = node["elt"];
      return AddItem(kComprehensionsHaveFrames ? span : item.span(), node.kind(), result,
                     Expression(item));
    }
    const Span key = node["key"].span();
    const Span value = node["value"].span();
    const Span entry = {key.line, key.column, value.end_line, value.end_column};
    builder_.Emit(kComprehensionsHaveFrames ? span : entry, Opcode::kPySetItem,
                  {result, Expression(node["key"]), Expression(node["value"])});
  };
  Inline(span, *scope, [&](const Take&) { Clauses(node, 0, items, add); }, {});
  return result;
}

Lowering::Feed Lowering::GeneratorExpression(const Node& node, const Scope& scope) {
  return [this, node, scope, items = FirstItems(node, scope)](const Span& span, const Take& take) {
    const auto body = [&](const Take& yield) {
      Clauses(node, 0, items, [&] { yield(Expression(node["elt"])); });
    };
    Inline(span, scope, body, take);
  };
}

}  // namespace seamjit::interp
