// Lowers assignments and `del`.
#include "interp/frontend/lowering.h"

namespace seamjit::interp {

void Lowering::Assign(const Node& target, ValueId value) {
  switch (target.kind()) {
    case Syntax::kName:
      Store(target.span(), Resolve(target.Text("id")), value);
      break;
    case Syntax::kAttribute:
      Attribute(target, Opcode::kPySetAttr, {Expression(target["value"]), value});
      break;
    case Syntax::kSubscript:
      builder_.Emit(target.span(), Opcode::kPySetItem,
                    {Expression(target["value"]), Expression(target["slice"]), value});
      break;
    case Syntax::kStarred:
      Assign(target["value"], value);
      break;
    default:
      Unpack(target, value);
  }
}

void Lowering::Unpack(const Node& target, ValueId value) {
  const Span span = target.span();
  const std::vector<Node> parts = target.List("elts");
  const ValueId tuple = HasStarred(parts)
                            ? UnpackStarred(target, value)
                            : builder_.Emit(span, {.code = Opcode::kPyUnpack,
                                                   .operands = {value},
                                                   .number = static_cast<int64_t>(parts.size())});
  // Taking every item first lets the tuple go, so that it keeps none of them alive.
  std::vector<ValueId> items(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) items[i] = TupleItem(span, tuple, i);
  for (size_t i = 0; i < parts.size(); ++i) Assign(parts[i], items[i]);
}

// A tuple with one item for each part of the target.
ir::ValueId Lowering::UnpackStarred(const Node& target, ValueId value) {
  const Span span = target.span();
  const py::object store = MakePart("Store");
  py::list stores;
  py::list loads;
  for (const Node& part : target.List("elts")) {
    const std::string name = ".item" + std::to_string(loads.size());
    const py::object item = MakeName(name, "Store", span);
    stores.append(part.Is(Syntax::kStarred) ? MakeNode("Starred", span, item, store) : item);
    loads.append(MakeName(name, "Load", span));
  }
  const Node unpack(MakeNode("Assign", span, ListOf(MakeNode("Tuple", span, stores, store)),
                             MakeName(kScriptInput, "Load", span)));
  const Node give(MakeNode("Return", span, MakeNode("Tuple", span, loads, MakePart("Load"))));
  return EmitScript(span, {unpack, give}, "a starred assignment", value);
}

void Lowering::Assignment(const Node& node) {
  const std::vector<Node> targets = node.List("targets");
  const Node source = node["value"];
  if (targets.size() == 1 && targets.front().Is(Syntax::kTuple) && source.Is(Syntax::kTuple)) {
    // `a, b = b, a` needs no tuple.
    const std::vector<Node> parts = targets.front().List("elts");
    const std::vector<Node> items = source.List("elts");
    if (parts.size() == items.size() && !HasStarred(parts) && !HasStarred(items)) {
      const std::vector<ValueId> values = Expressions(items);
      for (size_t i = 0; i < parts.size(); ++i) Assign(parts[i], values[i]);
      return;
    }
  }
  const ValueId value = Expression(source);
  for (const Node& target : targets) Assign(target, value);
}

void Lowering::AugmentedAssignment(const Node& node) {
  const Node target = node["target"];
  const Span span = target.span();
  const auto updated = [&](ValueId old) {
    return Named(node.span(), Opcode::kPyInPlace, node["op"].Spelling(),
                 {old, Expression(node["value"])});
  };
  if (target.Is(Syntax::kName)) {
    const Variable variable = Resolve(target.Text("id"));
    Store(span, variable, updated(Load(span, variable)));
    return;
  }
  const ValueId owner = Expression(target["value"]);
  if (target.Is(Syntax::kAttribute)) {
    const ValueId old = Attribute(target, Opcode::kPyGetAttr, {owner});
    Attribute(target, Opcode::kPySetAttr, {owner, updated(old)});
  } else {
    const ValueId index = Expression(target["slice"]);
    const ValueId old = builder_.Emit(span, Opcode::kPyGetItem, {owner, index});
    builder_.Emit(span, Opcode::kPySetItem, {owner, index, updated(old)});
  }
}

// A function never evaluates the annotation.
void Lowering::AnnotatedAssignment(const Node& node) {
  const Node target = node["target"];
  if (const Node value = node["value"]) {
    Assign(target, Expression(value));
  } else if (!target.Is(Syntax::kName)) {
    StatementScript(node, "an annotation with no value");
  }
}

void Lowering::Delete(const Node& target) {
  const Span span = target.span();
  if (target.Is(Syntax::kName)) {
    DeleteVariable(span, Resolve(target.Text("id")));
  } else if (target.Is(Syntax::kTuple) || target.Is(Syntax::kList)) {
    for (const Node& part : target.List("elts")) Delete(part);
  } else if (target.Is(Syntax::kAttribute)) {
    Attribute(target, Opcode::kPyDelAttr, {Expression(target["value"])});
  } else {
    builder_.Emit(span, Opcode::kPyDelItem, Expressions({target["value"], target["slice"]}));
  }
}

}  // namespace seamjit::interp
