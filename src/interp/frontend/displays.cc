// Lowers dict and set displays, and f-strings.
#include <algorithm>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {
namespace {

// CPython hashes the items of a longer display one by one, as it evaluates them.
constexpr size_t kMaxItemsHashedAtOnce = 30;
constexpr size_t kMaxConstantKeys = 64;

}  // namespace

ir::ValueId Lowering::DictDisplay(const Node& node) {
  const std::vector<Node> keys = node.List("keys");
  const std::vector<Node> values = node.List("values");
  const bool has_constant_keys =
      std::ranges::all_of(keys, [](const Node& key) { return key.Is(Syntax::kConstant); });
  const bool unpacks = std::ranges::any_of(keys, [](const Node& key) { return !key; });
  if (unpacks || keys.size() > (has_constant_keys ? kMaxConstantKeys : kMaxItemsHashedAtOnce / 2)) {
    return ExpressionScript(node, "a dict display");
  }
  std::vector<ValueId> operands;
  for (size_t i = 0; i < keys.size(); ++i) {
    operands.push_back(Expression(keys[i]));
    operands.push_back(Expression(values[i]));
  }
  return builder_.Emit(node.span(), Opcode::kPyDict, std::move(operands));
}

ir::ValueId Lowering::SetDisplay(const Node& node) {
  const std::vector<Node> items = node.List("elts");
  // Constants come from a frozenset, in its order.
  NameUses names = FindNameUses(items, source_.class_name);
  names.erase("__debug__");
  if (names.empty() || HasStarred(items) || items.size() > kMaxItemsHashedAtOnce) {
    return ExpressionScript(node, "a set display");
  }
  return builder_.Emit(node.span(), Opcode::kPySet, Expressions(items));
}

ir::ValueId Lowering::FormattedString(const Node& node) {
  const std::vector<Node> parts = node.List("values");
  // Versions differ on whether the conversion comes before a computed spec.
  const auto has_unsure_order = [&](const Node& part) {
    return part.Is(Syntax::kFormattedValue) && part.Field("conversion").cast<int>() != -1 &&
           part["format_spec"] && !FindNameUses({part["format_spec"]}, source_.class_name).empty();
  };
  if (std::ranges::any_of(parts, has_unsure_order)) return ExpressionScript(node, "an f-string");
  if (parts.size() == 1) return Expression(parts.front());
  return builder_.Emit(node.span(), Opcode::kPyJoin, Expressions(parts));
}

ir::ValueId Lowering::FormattedField(const Node& node) {
  std::vector<ValueId> operands = {Expression(node["value"])};
  if (const Node spec = node["format_spec"]) operands.push_back(Expression(spec));
  return builder_.Emit(node.span(), {.code = Opcode::kPyFormat,
                                     .operands = std::move(operands),
                                     .number = node.Field("conversion").cast<int>()});
}

}  // namespace seamjit::interp
