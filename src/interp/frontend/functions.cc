// Lowers lambdas and nested defs, and calls that unpack their arguments.
#include <opcode.h>

#include <algorithm>

#include "interp/call_pattern.h"
#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

constexpr size_t kMaxUnpackingArguments = 64;

// The code object that `code` loads for the definition at `span`, or null.
py::object CodeDefinedAt(py::handle code, const ir::Span& span) {
  const auto bytes = code.attr("co_code").cast<std::string>();
  const py::list positions(code.attr("co_positions")());
  const py::tuple wanted = py::make_tuple(span.line, span.end_line, span.column, span.end_column);
  py::object found;
  unsigned argument = 0;
  for (size_t unit = 0; unit < positions.size() && 2 * unit < bytes.size(); ++unit) {
    const auto opcode = static_cast<uint8_t>(bytes[2 * unit]);
    argument = argument << 8U | static_cast<uint8_t>(bytes[(2 * unit) + 1]);
    PyObject* constant =
        opcode == LOAD_CONST ? PyTuple_GET_ITEM(AsCode(code)->co_consts, argument) : Py_None;
    if (PyCode_Check(constant) && wanted.equal(py::object(positions[unit]))) {
      if (found && found.ptr() != constant) return {};
      found = Borrow(constant);
    }
    if (opcode != EXTENDED_ARG) argument = 0;
  }
  return found;
}

// Whether positional defaults are all that the definition evaluates.
bool IsBareDefinition(const Node& node) {
  const auto is_set = [](const Node& holder, const char* field) {
    return static_cast<bool>(py::bool_(py::getattr(holder.object(), field, py::none())));
  };
  const Node parameters = node["args"];
  return !is_set(node, "decorator_list") && !is_set(node, "returns") &&
         !is_set(node, "type_params") &&
         std::ranges::none_of(parameters.List("kw_defaults"),
                              [](const Node& value) { return static_cast<bool>(value); }) &&
         std::ranges::none_of(parameters.Children(),
                              [&](const Node& child) { return is_set(child, "annotation"); });
}

}  // namespace

ir::ValueId Lowering::MakeFunction(const Node& node) {
  const Span span = node.span();
  const py::object code = IsBareDefinition(node) ? CodeDefinedAt(code_, span) : py::object();
  if (!code) return ir::kNone;
  std::vector<Variable> captured;
  for (const std::string& name : VariableNames(code, "co_freevars")) {
    captured.push_back(variables_.Find(name));
    const Storage storage = captured.back().storage;
    if (storage != Storage::kCell && storage != Storage::kFree) return ir::kNone;
  }
  const std::vector<ValueId> defaults = Expressions(node["args"].List("defaults"));
  ir::Op op = {.code = Opcode::kPyFunction,
               .number = static_cast<int64_t>(out_.constants.size()),
               .text = code.attr("co_name").cast<std::string>()};
  out_.constants.append(code);
  for (const Variable& variable : captured) {
    op.operands.push_back(Slot(span, Opcode::kLocalLoad, variable));
  }
  op.operands.insert(op.operands.end(), defaults.begin(), defaults.end());
  return builder_.Emit(span, std::move(op));
}

ir::ValueId Lowering::Lambda(const Node& node) {
  const ValueId function = MakeFunction(node);
  return function != ir::kNone ? function : ExpressionScript(node, "a lambda");
}

void Lowering::NestedFunction(const Node& node) {
  if (const ValueId function = MakeFunction(node); function != ir::kNone) {
    Store(node.span(), Resolve(node.Text("name")), function);
  } else {
    StatementScript(node, "a nested definition");
  }
}

ir::ValueId Lowering::UnpackingCall(const Node& node, ValueId function) {
  const Span span = node.span();
  const std::vector<Node> arguments = node.List("args");
  const std::vector<Node> keywords = node.List("keywords");
  // CPython merges a mapping before it evaluates the keywords that follow.
  const auto mapping = std::ranges::find_if(
      keywords, [](const Node& keyword) { return keyword.Text("arg").empty(); });
  if (keywords.end() - mapping > 1 || arguments.size() + keywords.size() > kMaxUnpackingArguments) {
    const Node call(MakeNode("Call", span, MakeName(kScriptInput, "Load", node["func"].span()),
                             node.Field("args"), node.Field("keywords")));
    return ExpressionScript(call, "a call with ** arguments",
                            builder_.Emit(span, Opcode::kPyCallee, {function}));
  }
  // A starred argument that stands alone is iterated last of all.
  const bool is_sole = arguments.size() == 1 && HasStarred(arguments);
  const auto spread = [&](ValueId iterable) {
    return builder_.Emit(
        span, {.code = Opcode::kPySpread, .operands = {iterable}, .number = is_sole ? 1 : 0});
  };
  ir::Op call = {.code = Opcode::kPyCallUnpacking, .operands = {function}};
  for (const Node& argument : arguments) {
    const bool is_starred = argument.Is(Syntax::kStarred);
    const ValueId value = Expression(is_starred ? argument["value"] : argument);
    call.operands.push_back(is_starred && !is_sole ? spread(value) : value);
    call.text += is_starred ? kStarredArgument : kPositionalArgument;
  }
  for (const Node& keyword : keywords) {
    const std::string name = keyword.Text("arg");
    call.operands.push_back(Expression(keyword["value"]));
    call.text += name.empty() ? kMappingArgument : kKeywordArgument;
    if (!name.empty()) call.keys.push_back(name);
  }
  if (is_sole && mapping == keywords.end()) call.operands[1] = spread(call.operands[1]);
  return builder_.Emit(span, std::move(call));
}

}  // namespace seamjit::interp
