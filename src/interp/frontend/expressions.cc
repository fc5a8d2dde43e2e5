// Lowers the expressions that have no control flow.
#include <algorithm>
#include <utility>

#include "interp/frontend/literals.h"
#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

// A longer display is a table of data, which one script builds faster than many ops.
constexpr size_t kMaxDisplayItems = 256;

// Why an expression that never has an op of its own is a script.
const char* ScriptReason(const Node& node) {
  switch (node.kind()) {
    case Syntax::kGeneratorExp:
      return "a generator expression";
    default:
      return "an expression with no compiled form";
  }
}

// In `rows.extend(... for ...)`, one script for the whole call is cheaper than
// one for the argument and another for the call. Gives that argument, or None.
Node ArgumentToMergeWith(const Node& callee, const std::vector<Node>& arguments) {
  if (!callee.Is(Syntax::kAttribute) && !callee.IsName("print")) return Node();
  const auto found = std::ranges::find_if(
      arguments, [](const Node& argument) { return argument.Is(Syntax::kGeneratorExp); });
  return found == arguments.end() ? Node() : *found;
}

}  // namespace

ir::ValueId Lowering::Expression(const Node& node) {
  const Span span = node.span();
  if (const py::object value = LiteralValue(node)) return Constant(span, value);
  switch (node.kind()) {
    case Syntax::kName:
      return Load(span, Resolve(node.Text("id")));
    case Syntax::kNamedExpr: {
      const ValueId value = Expression(node["value"]);
      Assign(node["target"], value);
      return value;
    }
    case Syntax::kUnaryOp:
      return Unary(node);
    case Syntax::kBinOp:
      return Binary(node);
    case Syntax::kBoolOp:
      return BoolOperation(node);
    case Syntax::kIfExp:
      return Conditional(node);
    case Syntax::kCompare:
      return Compare(node);
    case Syntax::kCall:
      return Call(node);
    case Syntax::kAttribute:
      return Attribute(node, Opcode::kPyGetAttr, {Expression(node["value"])});
    case Syntax::kSubscript:
      return builder_.Emit(span, Opcode::kPyGetItem, Expressions({node["value"], node["slice"]}));
    case Syntax::kSlice:
      return builder_.Emit(
          span, Opcode::kPySlice,
          {ExpressionOrNone(span, node["lower"]), ExpressionOrNone(span, node["upper"]),
           ExpressionOrNone(span, node["step"])});
    case Syntax::kDict:
      return DictDisplay(node);
    case Syntax::kSet:
      return SetDisplay(node);
    case Syntax::kJoinedStr:
      return FormattedString(node);
    case Syntax::kFormattedValue:
      return FormattedField(node);
    case Syntax::kLambda:
      return Lambda(node);
    case Syntax::kListComp:
    case Syntax::kSetComp:
    case Syntax::kDictComp:
      return Comprehension(node);
    case Syntax::kTuple:
      return Display(node, Opcode::kPyTuple);
    case Syntax::kList:
      return Display(node, Opcode::kPyList);
    default:
      return ExpressionScript(node, ScriptReason(node));
  }
}

std::vector<ir::ValueId> Lowering::Expressions(const std::vector<Node>& nodes) {
  std::vector<ValueId> values;
  values.reserve(nodes.size());
  for (const Node& node : nodes) values.push_back(Expression(node));
  return values;
}

ir::ValueId Lowering::Constant(const Span& span, py::handle value) {
  const py::object constant = own_constants_.Prefer(value);
  return NumberedConstant(span, constant, DescribeLiteral(constant));
}

// Any object, by identity. Describing it runs none of the user's code.
ir::ValueId Lowering::KnownObject(const Span& span, py::handle object) {
  const bool has_name = PyType_CheckExact(object.ptr()) || PyCFunction_Check(object.ptr()) ||
                        PyFunction_Check(object.ptr());
  return NumberedConstant(
      span, object,
      has_name ? object.attr("__name__").cast<std::string>() : Py_TYPE(object.ptr())->tp_name);
}

ir::ValueId Lowering::NumberedConstant(const Span& span, py::handle object, std::string text) {
  const auto [entry, is_new] = constant_numbers_.emplace(object.ptr(), out_.constants.size());
  if (is_new) out_.constants.append(object);
  return builder_.Emit(span,
                       {.code = Opcode::kObject, .number = entry->second, .text = std::move(text)});
}

ir::ValueId Lowering::ExpressionOrNone(const Span& span, const Node& node) {
  return node ? Expression(node) : Constant(span, py::none());
}

// What a `for` loops over, or an `in` searches. Nothing can change it, so a list becomes a tuple.
ir::ValueId Lowering::Collection(const Node& node) {
  if (const py::object value = LiteralCollection(node)) return Constant(node.span(), value);
  return node.Is(Syntax::kList) ? Display(node, Opcode::kPyTuple) : Expression(node);
}

ir::ValueId Lowering::Display(const Node& node, Opcode code) {
  const std::vector<Node> items = node.List("elts");
  if (HasStarred(items)) return ExpressionScript(node, "a starred item");
  if (items.size() > kMaxDisplayItems) return ExpressionScript(node, "a long display");
  return builder_.Emit(node.span(), code, Expressions(items));
}

ir::ValueId Lowering::Named(const Span& span, Opcode code, std::string text,
                            std::vector<ValueId> operands) {
  return builder_.Emit(span,
                       {.code = code, .operands = std::move(operands), .text = std::move(text)});
}

ir::ValueId Lowering::Attribute(const Node& attribute, Opcode code, std::vector<ValueId> operands) {
  return Named(AttributeSpan(attribute), code, Mangled(attribute.Text("attr")),
               std::move(operands));
}

ir::ValueId Lowering::TupleItem(const Span& span, ValueId tuple, size_t index) {
  return builder_.Emit(
      span,
      {.code = Opcode::kTupleGet, .operands = {tuple}, .number = static_cast<int64_t>(index)});
}

ir::ValueId Lowering::Unary(const Node& node) {
  const Span span = node.span();
  const Node op = node["op"];
  const ValueId operand = Expression(node["operand"]);
  if (op.Is(Syntax::kNot)) return builder_.Emit(span, Opcode::kPyNot, {Truth(span, operand)});
  return Named(span, Opcode::kPyUnary, op.Spelling(), {operand});
}

ir::ValueId Lowering::Binary(const Node& node) {
  const Node op = node["op"];
  return Named(node.span(), op.Is(Syntax::kMatMult) ? Opcode::kMatMul : Opcode::kPyBinary,
               op.Spelling(), Expressions({node["left"], node["right"]}));
}

ir::ValueId Lowering::Call(const Node& node) {
  if (const ValueId result = ConsumerCall(node); result != ir::kNone) return result;
  const Node callee = node["func"];
  std::vector<Node> arguments = node.List("args");
  std::vector<std::string> keys;
  for (const Node& keyword : node.List("keywords")) {
    keys.push_back(keyword.Text("arg"));
    arguments.push_back(keyword["value"]);
  }
  const bool unpacks = HasStarred(arguments) || std::ranges::count(keys, "") != 0;

  if (callee.IsName("super") && arguments.empty()) return BareSuper(node);
  if (callee.IsName("super") && unpacks) return ExpressionScript(node, "super()");
  if (const Node argument = ArgumentToMergeWith(callee, arguments)) {
    return ExpressionScript(node, ScriptReason(argument));
  }
  const ValueId function = Expression(callee);
  if (unpacks) return UnpackingCall(node, function);
  std::vector<ValueId> operands = Expressions(arguments);
  operands.insert(operands.begin(), function);
  return builder_.Emit(
      CallSpan(node),
      {.code = Opcode::kPyCall, .operands = std::move(operands), .keys = std::move(keys)});
}

// Spells out the two arguments. In any unusual case, a script lets CPython find them or fail to.
ir::ValueId Lowering::BareSuper(const Node& node) {
  const Span span = node.span();
  const Variable function = Resolve("super");
  const Variable owner = Resolve("__class__");
  if (function.storage != Storage::kGlobal || globals_.contains("super") ||
      owner.storage != Storage::kFree || AsCode(code_)->co_argcount == 0 ||
      variables_.all().front().is_ever_deleted) {
    return ExpressionScript(node, "super()");
  }
  return builder_.Emit(
      span, Opcode::kPyCall,
      {Load(span, function), Load(span, owner), Load(span, variables_.all().front())});
}

bool Lowering::HasStarred(const std::vector<Node>& nodes) {
  return std::ranges::any_of(nodes, [](const Node& node) { return node.Is(Syntax::kStarred); });
}

}  // namespace seamjit::interp
