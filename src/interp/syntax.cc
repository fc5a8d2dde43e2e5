#include "interp/syntax.h"

#include <string_view>
#include <unordered_map>

namespace seamjit::interp {
namespace {

std::string_view ClassName(py::handle node) { return Py_TYPE(node.ptr())->tp_name; }

void AppendNodes(py::handle value, std::vector<Node>& nodes) {
  if (PyList_Check(value.ptr())) {
    for (const py::handle item : value) AppendNodes(item, nodes);
  } else if (PyType_HasFeature(Py_TYPE(value.ptr()), Py_TPFLAGS_HEAPTYPE)) {
    // Every other field holds an identifier, a number or a constant, whose types are static.
    nodes.emplace_back(Borrow(value.ptr()));
  }
}

}  // namespace

Node::Node(py::object object) : object_(std::move(object)) {
  static const std::unordered_map<std::string_view, Syntax> kKinds = {
#define SEAMJIT_ENTRY(name) {#name, Syntax::k##name},
      SEAMJIT_SYNTAX(SEAMJIT_ENTRY)
#undef SEAMJIT_ENTRY
  };
  if (const auto found = kKinds.find(ClassName(object_)); found != kKinds.end()) {
    kind_ = found->second;
  }
}

bool Node::IsName(const char* id) const { return Is(Syntax::kName) && Text("id") == id; }

bool Node::IsComprehension() const {
  return Is(Syntax::kListComp) || Is(Syntax::kSetComp) || Is(Syntax::kDictComp) ||
         Is(Syntax::kGeneratorExp);
}

bool Node::OpensScope() const {
  return Is(Syntax::kFunctionDef) || Is(Syntax::kAsyncFunctionDef) || Is(Syntax::kClassDef) ||
         Is(Syntax::kLambda);
}

std::vector<Node> Node::List(const char* field) const {
  std::vector<Node> nodes;
  for (const py::handle item : Field(field)) nodes.emplace_back(Borrow(item.ptr()));
  return nodes;
}

std::string Node::Text(const char* field) const {
  const py::object text = Field(field);
  return text.is_none() ? std::string() : text.cast<std::string>();
}

std::vector<Node> Node::Children() const {
  std::vector<Node> nodes;
  if (Is(Syntax::kName) || Is(Syntax::kConstant)) return nodes;
  for (const py::handle field : Field("_fields")) {
    if (OpensScope() && PyUnicode_CompareWithASCIIString(field.ptr(), "body") == 0) continue;
    AppendNodes(py::getattr(object_, field, py::none()), nodes);
  }
  return nodes;
}

std::vector<Node> Node::Body() const {
  std::vector<Node> nodes;
  AppendNodes(Field("body"), nodes);
  return nodes;
}

ir::Span Node::span() const {
  const auto read = [&](const char* field, int otherwise) {
    const py::object value = Field(field);
    return value.is_none() ? otherwise : value.cast<int>();
  };
  const int line = read("lineno", 0);
  const int column = read("col_offset", 0);
  return {line, column, read("end_lineno", line), read("end_col_offset", column)};
}

std::string Node::Spelling() const {
  static const std::unordered_map<std::string_view, const char*> kSpellings = {
      {"Add", "+"},   {"Sub", "-"},       {"Mult", "*"},   {"MatMult", "@"}, {"Div", "/"},
      {"Mod", "%"},   {"FloorDiv", "//"}, {"Pow", "**"},   {"LShift", "<<"}, {"RShift", ">>"},
      {"BitOr", "|"}, {"BitXor", "^"},    {"BitAnd", "&"}, {"Invert", "~"},  {"UAdd", "+"},
      {"USub", "-"},  {"Eq", "=="},       {"NotEq", "!="}, {"Lt", "<"},      {"LtE", "<="},
      {"Gt", ">"},    {"GtE", ">="}};
  return kSpellings.at(ClassName(object_));
}

py::object PlacedAt(const ir::Span& span, py::object node) {
  node.attr("lineno") = span.line;
  node.attr("col_offset") = span.column;
  node.attr("end_lineno") = span.end_line;
  node.attr("end_col_offset") = span.end_column;
  return node;
}

py::object MakeName(const std::string& id, const char* context, const ir::Span& span) {
  return MakeNode("Name", span, id, MakePart(context));
}

}  // namespace seamjit::interp
