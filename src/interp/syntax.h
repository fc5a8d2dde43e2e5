// Reads and builds the nodes of CPython's `ast`.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::interp {

// The node classes that we tell apart. Any other is Syntax::kOther, and is left to CPython.
// clang-format off
#define SEAMJIT_SYNTAX(X)                                                                         \
  X(FunctionDef) X(AsyncFunctionDef) X(ClassDef) X(Return) X(Delete) X(Assign) X(AugAssign)       \
  X(AnnAssign) X(For) X(While) X(If) X(With) X(Match) X(Raise) X(Try) X(TryStar) X(Assert)        \
  X(Import) X(ImportFrom) X(Global) X(Nonlocal) X(Expr) X(Pass) X(Break) X(Continue)              \
  X(BoolOp) X(NamedExpr) X(BinOp) X(UnaryOp) X(Lambda) X(IfExp) X(Dict) X(Set) X(ListComp)        \
  X(SetComp) X(DictComp) X(GeneratorExp) X(Compare) X(Call) X(FormattedValue) X(JoinedStr)        \
  X(Constant) X(Attribute) X(Subscript) X(Starred) X(Name) X(List) X(Tuple) X(Slice)              \
  X(Load) X(Del) X(Or) X(Not) X(USub) X(MatMult) X(Is) X(IsNot) X(In) X(NotIn) X(ExceptHandler)   \
  X(MatchValue) X(MatchSingleton) X(MatchMapping) X(MatchStar) X(MatchAs) X(MatchOr)              \
  X(Yield) X(YieldFrom) X(TypeAlias)

enum class Syntax : uint8_t {
#define SEAMJIT_ENUMERATOR(name) k##name,
  SEAMJIT_SYNTAX(SEAMJIT_ENUMERATOR)
#undef SEAMJIT_ENUMERATOR
  kOther
};
// clang-format on

// An `ast` node, or None where a field is optional.
class Node {
 public:
  explicit Node(py::object object = py::none());

  explicit operator bool() const { return !object_.is_none(); }
  [[nodiscard]] const py::object& object() const { return object_; }
  [[nodiscard]] Syntax kind() const { return kind_; }
  [[nodiscard]] bool Is(Syntax kind) const { return kind_ == kind; }
  [[nodiscard]] bool IsName(const char* id) const;
  [[nodiscard]] bool IsComprehension() const;
  // A def, a class or a lambda.
  [[nodiscard]] bool OpensScope() const;

  Node operator[](const char* field) const { return Node(Field(field)); }
  [[nodiscard]] py::object Field(const char* field) const { return object_.attr(field); }
  [[nodiscard]] std::vector<Node> List(const char* field) const;
  // An identifier, or "" for None.
  [[nodiscard]] std::string Text(const char* field) const;
  // The nodes in every field. Where the node opens a scope, those of its body are left out.
  [[nodiscard]] std::vector<Node> Children() const;
  // Of a node that opens a scope: its statements, or a lambda's expression.
  [[nodiscard]] std::vector<Node> Body() const;
  [[nodiscard]] ir::Span span() const;
  // Of an arithmetic or comparison operator: how Python spells it.
  [[nodiscard]] std::string Spelling() const;

 private:
  py::object object_;
  Syntax kind_ = Syntax::kOther;
};

// `ast.<type>(*fields)`, with no position.
template <typename... Fields>
py::object MakePart(const char* type, Fields&&... fields) {
  return py::module_::import("_ast").attr(type)(std::forward<Fields>(fields)...);
}

py::object PlacedAt(const ir::Span& span, py::object node);

template <typename... Fields>
py::object MakeNode(const char* type, const ir::Span& span, Fields&&... fields) {
  return PlacedAt(span, MakePart(type, std::forward<Fields>(fields)...));
}

// `context` is "Load", "Store" or "Del".
py::object MakeName(const std::string& id, const char* context, const ir::Span& span);

template <typename... Items>
py::list ListOf(Items&&... items) {
  return py::list(py::make_tuple(std::forward<Items>(items)...));
}

}  // namespace seamjit::interp
