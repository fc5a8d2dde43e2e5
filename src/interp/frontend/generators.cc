// Lowers the sources of a loop's items. A generator that nothing else can see is inlined, with a
// copy of the loop's body at each `yield`.
#include <algorithm>
#include <utility>

#include "interp/frontend/frame_use.h"
#include "interp/frontend/lowering.h"
#include "interp/kinds.h"
#include "interp/signature.h"

namespace seamjit::interp {
namespace {

// Each of these bounds the copies that are made.
constexpr int kMaxYields = 3;
constexpr int kMaxNestedGenerators = 2;
constexpr int kMaxLinesToCopy = 100;
constexpr size_t kMaxOpsBeforeCopying = 4000;

// More than kMaxYields if the generator could tell that it is sent a value, or closed.
int CountYields(const std::vector<Node>& nodes, bool is_protected) {
  int count = 0;
  for (const Node& node : nodes) {
    if (node.Is(Syntax::kYield) || node.Is(Syntax::kYieldFrom)) return kMaxYields + 1;
    const bool yields = !is_protected && node.Is(Syntax::kExpr) && node["value"].Is(Syntax::kYield);
    const bool protects =
        node.Is(Syntax::kTry) || node.Is(Syntax::kTryStar) || node.Is(Syntax::kWith);
    count += (yields ? 1 : 0) +
             CountYields((yields ? node["value"] : node).Children(), is_protected || protects);
  }
  return count;
}

// A graph's constants must be immutable.
bool IsPlainDefault(py::handle value) {
  return KindOf(value.ptr()) != kOtherKind || PyUnicode_CheckExact(value.ptr());
}

// What `members` has under that name now, if it is a generator function of the module.
py::object GeneratorNamed(const std::string& name, py::handle members, py::handle globals) {
  PyObject* function = PyDict_GetItemString(members.ptr(), name.c_str());
  if (function == nullptr || !PyFunction_Check(function)) return {};
  const PyCodeObject& code = *AsCode(PyFunction_GET_CODE(function));
  constexpr int kTelling = CO_GENERATOR | CO_VARARGS | CO_VARKEYWORDS;
  const bool suits = (code.co_flags & kTelling) == CO_GENERATOR && code.co_nfreevars == 0 &&
                     PyFunction_GET_GLOBALS(function) == globals.ptr();
  return suits ? Borrow(function) : py::object();
}

// A guess among the module's classes, in which the caller's own class comes first.
py::object GeneratorMethodNamed(const std::string& name, const std::string& own_class,
                                py::handle globals) {
  const bool is_common = py::hasattr(py::dict(), name.c_str());
  py::object guess;
  for (const py::handle value : Steal(PyDict_Values(globals.ptr()))) {
    auto* type = reinterpret_cast<PyTypeObject*>(value.ptr());
    if (!PyType_Check(value.ptr()) || !PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE)) continue;
    py::object method = GeneratorNamed(name, type->tp_dict, globals);
    if (method && own_class == type->tp_name) return method;
    if (!guess && !is_common) guess = std::move(method);
  }
  return guess;
}

}  // namespace

std::optional<Lowering::GeneratorCall> Lowering::FindGeneratorCall(const Node& node) try {
  if (!node.Is(Syntax::kCall) || nested_generators_ >= kMaxNestedGenerators ||
      out_.graph.ops.size() > kMaxOpsBeforeCopying) {
    return std::nullopt;
  }
  const Node callee = node["func"];
  const bool is_method = callee.Is(Syntax::kAttribute);
  py::object function;
  if (is_method) {
    function = GeneratorMethodNamed(Mangled(callee.Text("attr")), source_.class_name, globals_);
  } else if (callee.Is(Syntax::kName) && Resolve(callee.Text("id")).storage == Storage::kGlobal) {
    function = GeneratorNamed(Mangled(callee.Text("id")), globals_, globals_);
  }
  if (!function) return std::nullopt;
  const py::object code = function.attr("__code__");
  const py::object defaults = function.attr("__defaults__");

  std::vector<Node> arguments = node.List("args");
  const size_t positional = arguments.size() + (is_method ? 1 : 0);
  std::vector<std::string> keys;
  for (const Node& keyword : node.List("keywords")) {
    keys.push_back(keyword.Text("arg"));
    arguments.push_back(keyword["value"]);
  }
  const std::vector<std::string_view> keywords(keys.begin(), keys.end());
  const std::optional<Binding> binding = Signature(code).Bind(positional, keywords);
  if (!binding || HasStarred(arguments)) return std::nullopt;
  // Only the tuple of positional defaults is guarded.
  const int count = AsCode(code)->co_argcount;
  const int first_default = count - (defaults.is_none() ? 0 : static_cast<int>(py::len(defaults)));
  for (int i = 0; i < std::ssize(binding->sources); ++i) {
    if (binding->sources[i] == kFromDefault && (i < first_default || i >= count))
      return std::nullopt;
  }

  if (!defaults.is_none() && !std::all_of(defaults.begin(), defaults.end(), IsPlainDefault))
    return std::nullopt;

  const TrustedSource source = FindTrustedSource(code, globals_);
  const std::vector<Node> body = source.definition.Body();
  const NameUses uses = FindNameUses(body, source.class_name);
  if (CountYields(body, false) > kMaxYields || uses.contains("super")) return std::nullopt;
  const Variables variables(code, uses);
  RejectFrameUse(body, variables);
  return GeneratorCall{function,
                       defaults,
                       arguments,
                       keys,
                       binding->sources,
                       first_default,
                       {code, source, variables, OwnConstants(code), kNewFrame}};
} catch (const Unsupported&) {
  return std::nullopt;
}

// The call is made only if the name has come to mean something else.
Lowering::Feed Lowering::GeneratorFunction(const Node& node, const GeneratorCall& call,
                                           const Span& iter_span) {
  const Span at = CallSpan(node);
  const Node callee = node["func"];
  const ValueId owner = callee.Is(Syntax::kAttribute) ? Expression(callee["value"]) : ir::kNone;
  std::vector<ValueId> operands = {
      owner != ir::kNone ? Attribute(callee, Opcode::kPyGetAttr, {owner}) : Expression(callee)};
  for (const ValueId argument : Expressions(call.arguments)) operands.push_back(argument);
  std::vector<ValueId> expected = {operands[0], KnownObject(at, call.function),
                                   KnownObject(at, call.scope.code),
                                   KnownObject(at, call.defaults)};
  std::vector<ValueId> arguments(operands.begin() + 1, operands.end());
  if (owner != ir::kNone) {
    expected.push_back(owner);
    arguments.insert(arguments.begin(), owner);
  }
  const ValueId is_unchanged = CallIntrinsic(at, Intrinsic::kIsUnchanged, expected);
  const BlockId changed = builder_.NewBlock();
  const BlockId ready = builder_.NewBlockWithParam(at);
  Require(at, is_unchanged, changed);
  builder_.Jump(at, ready, {builder_.Emit(at, Opcode::kUnbound)});
  builder_.Enter(changed);
  const ValueId other =
      builder_.Emit(at, {.code = Opcode::kPyCall, .operands = operands, .keys = call.keys});
  builder_.Jump(at, ready, {builder_.Emit(iter_span, Opcode::kPyIter, {other})});
  builder_.Enter(ready);

  return [this, call, arguments, iterator = builder_.ParamOf(ready)](const Span& span,
                                                                     const Take& take) {
    const auto body = [&](const Take& yield) {
      const Span top = source_.definition.span();
      for (int i = 0; i < std::ssize(call.sources); ++i) {
        const ValueId value =
            call.sources[i] != kFromDefault
                ? arguments[call.sources[i]]
                : KnownObject(top, PyTuple_GET_ITEM(call.defaults.ptr(), i - call.first_default));
        Slot(top, Opcode::kLocalStore, variables_.all()[i], {value});
      }
      MakeCells(top);
      yields_[frame_] = yield;
      Statements(source_.definition.Body());
    };
    const BlockId inlined = builder_.NewBlock();
    const BlockId done = builder_.NewBlock();
    ++nested_generators_;
    Require(span, builder_.Emit(span, Opcode::kIsBound, {iterator}), inlined);
    ItemsOf(iterator, true)(span, take);
    builder_.Jump(span, done);
    builder_.Enter(inlined);
    Inline(span, call.scope, body, take);
    builder_.Jump(span, done);
    builder_.Enter(done);
    --nested_generators_;
  };
}

void Lowering::Yield(const Node& node) {
  const ValueId item = ExpressionOrNone(node.span(), node["value"]);
  yields_.at(frame_)(item);
}

Lowering::Feed Lowering::ItemsOf(ValueId iterator, bool may_be_generator) {
  return [this, iterator, may_be_generator](const Span& span, const Take& take) {
    const BlockId header = builder_.NewBlock();
    const BlockId exhausted = builder_.NewBlock();
    const ValueId item = NextItem(span, iterator, header, exhausted);
    enclosures_.push_back({.iterator = may_be_generator ? iterator : ir::kNone});
    take(item);
    enclosures_.pop_back();
    builder_.Jump(span, header);
    builder_.Enter(exhausted);
  };
}

// Empty, with nothing emitted, unless the node makes a generator that can be inlined.
Lowering::Feed Lowering::InlinedItems(const Node& node, const Span& span) {
  if (node.Is(Syntax::kGeneratorExp)) {
    const std::optional<Scope> scope = ScopeOfComprehension(node);
    return scope ? GeneratorExpression(node, *scope) : Feed();
  }
  const std::optional<GeneratorCall> call = FindGeneratorCall(node);
  return call ? GeneratorFunction(node, *call, span) : Feed();
}

Lowering::Feed Lowering::Items(const Node& node, const Span& span) {
  if (Feed items = InlinedItems(node, span)) return items;
  return ItemsOf(builder_.Emit(span, Opcode::kPyIter, {Collection(node)}), !IsRangeCall(node));
}

// Whether that would give something.
bool Lowering::CanInlineItems(const Node& node) {
  return node.Is(Syntax::kGeneratorExp) ? ScopeOfComprehension(node).has_value()
                                        : FindGeneratorCall(node).has_value();
}

// False, with nothing emitted, unless the loop is over such a generator.
bool Lowering::ForInlined(const Node& node, const Span& span) {
  if (node.span().end_line - node.span().line > kMaxLinesToCopy) return false;
  Feed items = InlinedItems(node["iter"], span);
  if (!items) items = Enumerated(node["iter"]);
  if (!items) return false;
  const BlockId done = builder_.NewBlock();
  enclosures_.push_back({.break_target = done});
  items(span, [&](ValueId item) {
    const BlockId resume = builder_.NewBlock();
    Assign(node["target"], item);
    enclosures_.push_back({.continue_target = resume});
    Statements(node.List("body"));
    enclosures_.pop_back();
    builder_.Jump(span, resume);
    builder_.Enter(resume);
  });
  enclosures_.pop_back();
  Statements(node.List("orelse"));
  builder_.Jump(span, done);
  builder_.Enter(done);
  return true;
}

}  // namespace seamjit::interp
