#include "interp/frontend/literals.h"

namespace seamjit::interp {
namespace {

py::object LiteralItems(const Node& display) {
  py::list items;
  for (const Node& element : display.List("elts")) {
    const py::object item = LiteralValue(element);
    if (!item) return {};
    items.append(item);
  }
  return py::tuple(items);
}

py::object Negated(const py::object& value) {
  const bool is_number = value && (PyLong_CheckExact(value.ptr()) || PyFloat_Check(value.ptr()) ||
                                   PyComplex_Check(value.ptr()));
  return is_number ? -value : py::object();
}

}  // namespace

bool AssertsEnabled() {
  return py::module_::import("sys").attr("flags").attr("optimize").cast<int>() == 0;
}

py::object LiteralValue(const Node& node) {
  switch (node.kind()) {
    case Syntax::kConstant:
      return node.Field("value");
    case Syntax::kName:
      return node.IsName("__debug__") ? py::bool_(AssertsEnabled()) : py::object();
    case Syntax::kUnaryOp:
      return node["op"].Is(Syntax::kUSub) ? Negated(LiteralValue(node["operand"])) : py::object();
    case Syntax::kTuple:
      return LiteralItems(node);
    default:
      return {};
  }
}

py::object LiteralCollection(const Node& node) {
  if (!node.Is(Syntax::kList) && !node.Is(Syntax::kSet)) return LiteralValue(node);
  py::object items = LiteralItems(node);
  if (items && node.Is(Syntax::kSet)) return py::frozenset(items);
  return items;
}

std::string DescribeLiteral(py::handle value) {
  constexpr size_t kMaxLength = 60;
  const py::object shown = Steal(PyObject_ASCII(value.ptr()));
  if (!shown) {
    // Python refuses to print an int of thousands of digits.
    if (PyErr_ExceptionMatches(PyExc_ValueError) == 0) throw py::error_already_set();
    PyErr_Clear();
    return "...";
  }
  const auto text = shown.cast<std::string>();
  return text.size() <= kMaxLength ? text : text.substr(0, kMaxLength) + "...";
}

}  // namespace seamjit::interp
