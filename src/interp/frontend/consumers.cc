// Lowers the builtins that consume a generator, such as `sum` and `any`, to loops.
#include <algorithm>
#include <array>
#include <string_view>

#include "interp/frontend/literals.h"
#include "interp/frontend/lowering.h"
#include "interp/kinds.h"

namespace seamjit::interp {
namespace {

constexpr auto kConsumers = std::to_array<std::string_view>(
    {"sum", "min", "max", "any", "all", "list", "tuple", "set", "sorted"});

// From 3.14, `sum` has more ways to add than the intrinsics know.
constexpr bool kKnowsSum = PY_VERSION_HEX < 0x030E0000;

// Null if a program has replaced it.
py::object GenuineBuiltin(const std::string& name) {
  for (PyTypeObject* type : {&PyList_Type, &PyTuple_Type, &PySet_Type}) {
    if (name == type->tp_name) return Borrow(reinterpret_cast<PyObject*>(type));
  }
  const py::module_ builtins = py::module_::import("builtins");
  const py::object found = py::getattr(builtins, name.c_str(), py::none());
  const bool is_genuine = PyCFunction_Check(found.ptr()) &&
                          PyCFunction_GET_SELF(found.ptr()) == builtins.ptr() &&
                          found.attr("__name__").cast<std::string>() == name;
  return is_genuine ? found : py::object();
}

bool IsLiteralJoin(const Node& callee) {
  return callee.Is(Syntax::kAttribute) && callee.Text("attr") == "join" &&
         callee["value"].Is(Syntax::kConstant) &&
         PyUnicode_CheckExact(callee["value"].Field("value").ptr());
}

// What a call of `sum` or `enumerate` starts from. Null unless that is a plain literal.
py::object LiteralStart(const Node& call) {
  std::vector<Node> rest = call.List("args");
  rest.erase(rest.begin());
  for (const Node& keyword : call.List("keywords")) {
    if (keyword.Text("arg") != "start") return {};
    rest.push_back(keyword["value"]);
  }
  py::object start = rest.empty() ? py::int_(0) : LiteralValue(rest.front());
  const Kind kind = start && rest.size() <= 1 ? KindOf(start.ptr()) : kOtherKind;
  return kind == kInt || kind == kFloat ? start : py::object();
}

bool HasUsualArguments(const std::string& name, const Node& call) {
  if (name == "sum") return kKnowsSum && LiteralStart(call);
  const auto is_usual = [&](const Node& keyword) {
    const std::string key = keyword.Text("arg");
    if (name == "sorted") return key == "key" || key == "reverse";
    return (name == "min" || name == "max") && (key == "key" || key == "default");
  };
  return py::len(call.Field("args")) == 1 && std::ranges::all_of(call.List("keywords"), is_usual);
}

Node KeywordNamed(const Node& call, const char* name) {
  for (const Node& keyword : call.List("keywords")) {
    if (keyword.Text("arg") == name) return keyword["value"];
  }
  return Node();
}

}  // namespace

bool Lowering::NamesBuiltin(const std::string& name) const {
  return Resolve(name).storage == Storage::kGlobal && !globals_.contains(name);
}

// Goes on if the callee is that builtin. Otherwise a script makes the call, and `leave` takes its
// result and ends the path.
void Lowering::UnlessReplaced(const Node& call, py::handle builtin, const Take& leave) {
  const Span span = call.span();
  const BlockId genuine = builder_.NewBlock();
  const BlockId replaced = builder_.NewBlock();
  const ValueId function = Expression(call["func"]);
  builder_.Switch(span, builder_.Emit(span, Opcode::kPyIs, {function, KnownObject(span, builtin)}),
                  genuine, replaced);
  builder_.Enter(replaced);
  const Node script(MakeNode("Call", span, MakeName(kScriptInput, "Load", call["func"].span()),
                             call.Field("args"), call.Field("keywords")));
  leave(ExpressionScript(script, "a builtin that was replaced", function));
  builder_.Enter(genuine);
}

// kNone, with nothing emitted, for any other call.
ir::ValueId Lowering::ConsumerCall(const Node& node) {
  const Node callee = node["func"];
  const std::vector<Node> arguments = node.List("args");
  const bool joins = IsLiteralJoin(callee);
  if (arguments.empty() || HasStarred(arguments) || !(joins || callee.Is(Syntax::kName))) {
    return ir::kNone;
  }
  const std::string name = joins ? "join" : callee.Text("id");
  const bool is_builtin = std::ranges::count(kConsumers, name) != 0 && NamesBuiltin(name);
  if (!(joins || is_builtin) || !HasUsualArguments(name, node)) return ir::kNone;

  const Node& source = arguments.front();
  const bool is_inlined =
      (source.Is(Syntax::kGeneratorExp) || py::len(node.Field("keywords")) == 0) &&
      CanInlineItems(source);
  if (!is_inlined && (name == "sorted" || !KeywordNamed(node, "key"))) return ir::kNone;
  if (joins) return Consume(node, name, Expression(callee), is_inlined);
  const py::object builtin = GenuineBuiltin(name);
  if (!builtin) return ir::kNone;

  const Span span = node.span();
  const BlockId done = builder_.NewBlockWithParam(span);
  UnlessReplaced(node, builtin, [&](ValueId result) { builder_.Jump(span, done, {result}); });
  builder_.Jump(span, done, {Consume(node, name, KnownObject(span, builtin), is_inlined)});
  builder_.Enter(done);
  return builder_.ParamOf(done);
}

// Empty unless the node is `enumerate` of a generator that can be inlined. Only the feed emits ops.
Lowering::Feed Lowering::Enumerated(const Node& node) {
  if (!node.Is(Syntax::kCall) || !node["func"].IsName("enumerate") || !NamesBuiltin("enumerate") ||
      py::len(node.Field("args")) == 0)
    return {};
  const py::object start = LiteralStart(node);
  if (!start || !PyLong_CheckExact(start.ptr()) || !CanInlineItems(node.List("args").front()))
    return {};
  return [this, node, start](const Span& span, const Take& take) {
    const BlockId done = builder_.NewBlock();
    UnlessReplaced(node, reinterpret_cast<PyObject*>(&PyEnum_Type), [&](ValueId result) {
      ItemsOf(builder_.Emit(span, Opcode::kPyIter, {result}), true)(span, take);
      builder_.Jump(span, done);
    });
    const Feed items = Items(node.List("args").front(), node.span());
    WithOwnSlots(span, [&] {
      const Variable count = NewSlot(".count");
      Store(span, count, Constant(span, start));
      items(span, [&](ValueId item) {
        const ValueId index = Load(span, count);
        Store(span, count,
              Named(span, Opcode::kPyBinary, "+", {index, Constant(span, py::int_(1))}));
        take(builder_.Emit(span, Opcode::kPyTuple, {index, item}));
      });
    });
    builder_.Jump(span, done);
    builder_.Enter(done);
  };
}

ir::ValueId Lowering::Consume(const Node& node, const std::string& name, ValueId function,
                              bool is_inlined) {
  const Span span = CallSpan(node);
  const Node source = node.List("args").front();
  Feed items = is_inlined ? Items(source, span) : Feed();
  const ValueId iterable = is_inlined ? ir::kNone : Expression(source);
  if (name == "sum") return Sum(span, items, LiteralStart(node));
  if (name == "any" || name == "all") return Search(span, items, name == "any");

  ir::Op call = {.code = Opcode::kPyCall, .operands = {function, ir::kNone}};
  for (const Node& keyword : node.List("keywords")) {
    call.keys.push_back(keyword.Text("arg"));
    call.operands.push_back(Expression(keyword["value"]));
  }
  if (!is_inlined) items = ItemsOf(builder_.Emit(span, Opcode::kPyIter, {iterable}), true);
  if (name == "min" || name == "max") {
    const auto keyword = [&](const char* key) {
      const auto found = std::ranges::find(call.keys, key);
      return found == call.keys.end() ? ir::kNone : call.operands[2 + (found - call.keys.begin())];
    };
    return Extreme(span, items, function, name == "min" ? "<" : ">", keyword("key"),
                   keyword("default"));
  }
  // The others gather every item before they do anything else.
  const Syntax kind = name == "set" ? Syntax::kSetComp : Syntax::kListComp;
  const ValueId gathered = call.operands[1] = NewCollection(span, kind);
  items(span, [&](ValueId item) { AddItem(span, kind, gathered, item); });
  return name == "list" || name == "set" ? gathered : builder_.Emit(span, std::move(call));
}

ir::ValueId Lowering::Sum(const Span& span, const Feed& items, py::handle start) {
  ValueId result = ir::kNone;
  WithOwnSlots(span, [&] {
    const Variable total = NewSlot(".total");
    const Variable error = kSumIsCompensated ? NewSlot(".error") : Variable();
    const auto settled = [&](ValueId item) {
      if (!kSumIsCompensated) return Load(span, total);
      return CallIntrinsic(span, Intrinsic::kSettleSum,
                           {Load(span, total), Load(span, error), item});
    };
    Store(span, total, Constant(span, start));
    if (kSumIsCompensated) Store(span, error, Constant(span, py::float_(0.0)));
    items(span, [&](ValueId item) {
      const ValueId before = settled(item);
      const ValueId after = Named(span, Opcode::kPyBinary, "+", {before, item});
      if (kSumIsCompensated) {
        Store(span, error,
              CallIntrinsic(span, Intrinsic::kCompensateSum,
                            {before, Load(span, error), item, after}));
      }
      Store(span, total, after);
    });
    result = settled(kSumIsCompensated ? Constant(span, py::none()) : ir::kNone);
  });
  return result;
}

// Gives `truth` if an item has that truth value, and otherwise its opposite.
ir::ValueId Lowering::Search(const Span& span, const Feed& items, bool truth) {
  const BlockId done = builder_.NewBlockWithParam(span);
  const size_t depth = enclosures_.size();
  items(span, [&](ValueId item) {
    const BlockId found = builder_.NewBlock();
    const BlockId next = builder_.NewBlock();
    builder_.Switch(span, Truth(span, item), truth ? found : next, truth ? next : found);
    builder_.Enter(found);
    Unwind(span, depth, [&] { builder_.Jump(span, done, {Constant(span, py::bool_(truth))}); });
    builder_.Enter(next);
  });
  builder_.Jump(span, done, {Constant(span, py::bool_(!truth))});
  builder_.Enter(done);
  return builder_.ParamOf(done);
}

// `min` or `max`. The key and the default may be kNone.
ir::ValueId Lowering::Extreme(const Span& span, const Feed& items, ValueId function,
                              const char* beats, ValueId key, ValueId otherwise) {
  const auto measure = [&](ValueId item) {
    const BlockId has_key = builder_.NewBlock();
    const BlockId measured = builder_.NewBlockWithParam(span);
    Require(span, builder_.Emit(span, Opcode::kPyIs, {key, Constant(span, py::none())}), has_key);
    builder_.Jump(span, measured, {item});
    builder_.Enter(has_key);
    builder_.Jump(span, measured, {builder_.Emit(span, Opcode::kPyCall, {key, item})});
    builder_.Enter(measured);
    return builder_.ParamOf(measured);
  };
  const BlockId done = builder_.NewBlockWithParam(span);
  WithOwnSlots(span, [&] {
    const Variable best = NewSlot(".best");
    const Variable record = key != ir::kNone ? NewSlot(".record") : best;
    const auto require_best = [&](BlockId none_yet) {
      Require(span, builder_.Emit(span, Opcode::kIsBound, {Slot(span, Opcode::kLocalPeek, record)}),
              none_yet);
    };
    items(span, [&](ValueId item) {
      const ValueId value = key != ir::kNone ? measure(item) : item;
      const BlockId wins = builder_.NewBlock();
      const BlockId next = builder_.NewBlock();
      require_best(wins);
      const ValueId is_better = Named(span, Opcode::kPyCompare, beats, {value, Load(span, record)});
      builder_.Switch(span, Truth(span, is_better), wins, next);
      builder_.Enter(wins);
      if (key != ir::kNone) Store(span, record, value);
      Store(span, best, item);
      builder_.Jump(span, next);
      builder_.Enter(next);
    });
    const BlockId empty = builder_.NewBlock();
    require_best(empty);
    builder_.Jump(span, done, {Load(span, best)});
    builder_.Enter(empty);
    if (otherwise != ir::kNone) {
      builder_.Jump(span, done, {otherwise});
    } else {
      builder_.Emit(span, Opcode::kPyCall, {function, Constant(span, py::tuple())});
      KeepIterators(span, 0);
      builder_.Leave(span, Opcode::kUnreachable);
    }
    builder_.Enter(done);
  });
  return builder_.ParamOf(done);
}

}  // namespace seamjit::interp
