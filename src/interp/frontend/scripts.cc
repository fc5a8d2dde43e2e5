// Turns what has no op of its own into py.interpret.
#include <utility>

#include "interp/frontend/lowering.h"
#include "interp/script.h"

namespace seamjit::interp {
namespace {

// The part of `node` that is evaluated before anything else in it can run or raise, or None.
Node FirstEvaluated(const Node& node) {
  if (node.IsComprehension()) return node.List("generators").front()["iter"];
  switch (node.kind()) {
    case Syntax::kReturn:
    case Syntax::kAttribute:
    case Syntax::kSubscript:
    case Syntax::kFormattedValue:
      return node["value"];
    case Syntax::kRaise:
      return node["exc"];
    case Syntax::kCall:
      return node["func"];
    case Syntax::kBinOp:
    case Syntax::kCompare:
      return node["left"];
    case Syntax::kJoinedStr:
      for (const Node& part : node.List("values")) {
        if (!part.Is(Syntax::kConstant)) return part;
      }
      return Node();
    default:
      return Node();
  }
}

void AddEntry(ir::Op& scope, const std::string& name, ir::ValueId value) {
  scope.keys.push_back(name);
  scope.operands.push_back(value);
}

}  // namespace

ir::ValueId Lowering::ExpressionScript(const Node& node, const char* reason, ValueId input) {
  const Span span = node.span();
  return EmitScript(span, {Node(MakeNode("Return", span, node.object()))}, reason, input);
}

ir::ValueId Lowering::StatementScript(const Node& node, const char* reason) {
  return EmitScript(node.span(), {node}, reason);
}

// Holds the global that the script starts by reading, if any. The rest stay lookups inside it.
ir::ValueId Lowering::GlobalsScope(const Span& span, const Node& first_statement,
                                   const NameUses& uses) {
  ir::Op scope = {.code = Opcode::kScope};
  Node first = first_statement;
  while (first && !first.Is(Syntax::kName)) first = FirstEvaluated(first);
  if (first && !first.IsName(kScriptInput) && !first.IsName("__debug__")) {
    const Variable variable = Resolve(first.Text("id"));
    // A second read must see any change made since the first.
    if (variable.storage == Storage::kGlobal && uses.at(variable.name).count == 1) {
      AddEntry(scope, variable.name, Load(first.span(), variable));
    }
  }
  return builder_.Emit(span, std::move(scope));
}

ir::ValueId Lowering::EmitScript(const Span& span, const std::vector<Node>& body,
                                 const char* reason, ValueId input) {
  Script script;
  script.class_name = source_.class_name;
  for (const Node& statement : body) script.body.append(statement.object());

  NameUses uses = FindNameUses(body, source_.class_name);
  if (const auto super = uses.find("super"); super != uses.end() && super->second.direct) {
    if (AsCode(code_)->co_argcount == 0) throw Unsupported("it uses super() but takes no object");
    script.first_key = variables_.all().front().name;
    NameUse& object = uses[variables_.all().front().name];
    object.direct = true;
    ++object.count;
  }

  ir::Op interpret = {.code = Opcode::kPyInterpret, .text = source_.TextAt(span)};
  ir::Op locals = {.code = Opcode::kScope};
  // A local that the script binds is lent to it in a cell, and fetched back however it ends.
  std::vector<std::pair<Variable, ValueId>> lent;
  const ValueId globals = GlobalsScope(span, body.front(), uses);
  for (const auto& [name, use] : uses) {
    const Variable variable = variables_.Find(name);
    const bool is_captured =
        variable.storage == Storage::kCell || variable.storage == Storage::kFree;
    const bool is_temporary = name.starts_with('.') && name != kScriptInput;
    if (is_temporary || (!use.direct && !is_captured)) continue;
    interpret.keys.push_back(name);
    if (name == kScriptInput) {
      AddEntry(locals, name, input);
    } else if (variable.storage == Storage::kGlobal) {
      if (use.bound) script.globals.append(name);
    } else {
      const bool is_lent = use.bound && !is_captured;
      const bool is_kept = is_lent || (use.deferred && variable.is_mirrored);
      const bool is_free = variable.storage == Storage::kFree || variable.is_outer;
      // A free variable that has no value raises an error of its own.
      const bool may_be_empty = is_free && (!variable.is_parameter || variable.is_ever_deleted);
      const bool needs_cell = is_captured || is_kept || may_be_empty;
      const ValueId value =
          needs_cell ? CellOf(span, variable, is_kept) : Slot(span, Opcode::kLocalPeek, variable);
      if (is_lent) lent.emplace_back(variable, value);
      if (needs_cell) (is_free ? script.free : script.cells).append(name);
      AddEntry(locals, name, value);
    }
  }
  interpret.operands = {globals, builder_.Emit(span, std::move(locals))};
  interpret.number = static_cast<int64_t>(out_.scripts.size());
  out_.scripts.append(script.Pack());
  out_.graph.script_reasons.emplace_back(reason);
  if (lent.empty()) return builder_.Emit(span, std::move(interpret));

  ValueId result = ir::kNone;
  WithCleanup(
      span, [&] { result = builder_.Emit(span, interpret); },
      [&] {
        for (const auto& [variable, cell] : lent) {
          Store(span, variable, Named(span, Opcode::kCellPeek, variable.name, {cell}));
        }
      });
  return result;
}

}  // namespace seamjit::interp
