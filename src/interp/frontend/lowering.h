// Lowers one function's tree to a generic graph, in Python's order of evaluation.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "interp/code_objects.h"
#include "interp/frontend.h"
#include "interp/frontend/builder.h"
#include "interp/frontend/names.h"
#include "interp/frontend/source.h"
#include "interp/intrinsics.h"
#include "interp/syntax.h"
#include "ir/graph.h"

namespace seamjit::interp {

class Lowering {
 public:
  Lowering(py::handle code, py::handle globals, TrustedSource source, Variables variables,
           Lowered& out);

  void Function();

 private:
  using BlockId = ir::BlockId;
  using Opcode = ir::Opcode;
  using Span = ir::Span;
  using ValueId = ir::ValueId;
  using Action = std::function<void()>;

  // A statement that a break, continue or return may have to leave.
  struct Enclosure {
    BlockId outer_handler = ir::kNone;
    Action leave = {};
    // Of a loop.
    BlockId break_target = ir::kNone;
    BlockId continue_target = ir::kNone;
    ValueId iterator = ir::kNone;  // Set if dropping it early could be seen.
  };

  // Lowers what is done with one item.
  using Take = std::function<void(ValueId)>;
  // Lowers a whole loop over some items, which are asked for at that span. It is used once.
  using Feed = std::function<void(const Span&, const Take&)>;

  // What changes on the way into inlined code, and back out.
  struct Scope {
    py::object code;
    TrustedSource source;
    Variables variables;
    OwnConstants constants;
    int frame = ir::kNone;
    std::vector<Enclosure> enclosures = {};
    BlockId handler = ir::kNone;
    BlockId generator_end = ir::kNone;
  };
  // The frame of a scope that is to get its own.
  static constexpr int kNewFrame = -2;

  struct GeneratorCall {
    py::object function;
    py::object defaults;
    std::vector<Node> arguments;
    std::vector<std::string> keys;
    std::vector<int> sources;  // As in a Binding.
    int first_default = 0;
    Scope scope;
  };

  // The name under which a script sees a value that the graph has computed.
  static constexpr const char* kScriptInput = ".0";

  // variables.cc
  [[nodiscard]] std::string Mangled(const std::string& name) const;
  [[nodiscard]] Variable Resolve(const std::string& name) const;
  void MakeCells(const Span& span);
  ValueId Slot(const Span& span, Opcode code, const Variable& variable,
               std::vector<ValueId> operands = {});
  ValueId Load(const Span& span, const Variable& variable);
  void Store(const Span& span, const Variable& variable, ValueId value);
  ValueId CellOf(const Span& span, const Variable& variable, bool is_kept);
  void Unbind(const Span& span, const Variable& variable);
  void DeleteVariable(const Span& span, const Variable& variable);

  // positions.cc
  const std::vector<Span>& CodeSpans();
  bool CodeHas(const Span& span);
  static Span AttributeSpan(const Node& attribute);
  Span CallSpan(const Node& call);
  Span HeaderSpan(const Node& statement, const Node& subject);

  // expressions.cc
  ValueId Expression(const Node& node);
  std::vector<ValueId> Expressions(const std::vector<Node>& nodes);
  ValueId Constant(const Span& span, py::handle value);
  ValueId KnownObject(const Span& span, py::handle object);
  ValueId NumberedConstant(const Span& span, py::handle object, std::string text);
  ValueId ExpressionOrNone(const Span& span, const Node& node);
  ValueId Collection(const Node& node);
  ValueId Display(const Node& node, Opcode code);
  ValueId Named(const Span& span, Opcode code, std::string text, std::vector<ValueId> operands);
  ValueId Attribute(const Node& attribute, Opcode code, std::vector<ValueId> operands);
  ValueId TupleItem(const Span& span, ValueId tuple, size_t index);
  ValueId Unary(const Node& node);
  ValueId Binary(const Node& node);
  ValueId Call(const Node& node);
  ValueId BareSuper(const Node& node);
  static bool HasStarred(const std::vector<Node>& nodes);

  // displays.cc
  ValueId DictDisplay(const Node& node);
  ValueId SetDisplay(const Node& node);
  ValueId FormattedString(const Node& node);
  ValueId FormattedField(const Node& node);

  // functions.cc
  // kNone, with nothing emitted, if a script must make it.
  ValueId MakeFunction(const Node& node);
  ValueId Lambda(const Node& node);
  void NestedFunction(const Node& node);
  ValueId UnpackingCall(const Node& node, ValueId function);

  // conditions.cc
  ValueId Truth(const Span& span, ValueId value);
  void Require(const Span& span, ValueId condition, BlockId otherwise);
  void Branch(const Node& test, BlockId yes, BlockId no);
  void StopIf(const Span& span, ValueId value, bool truth, BlockId stop);
  void ShortCircuit(const Node& operand, const Span& outer, bool truth, BlockId stop);
  ValueId BoolOperation(const Node& node);
  ValueId Conditional(const Node& node);
  ValueId Comparison(const Span& span, const Node& op, ValueId left, ValueId right);
  ValueId ComparisonChain(const Node& node, BlockId stop);
  ValueId Compare(const Node& node);

  // assignments.cc
  void Assign(const Node& target, ValueId value);
  void Unpack(const Node& target, ValueId value);
  ValueId UnpackStarred(const Node& target, ValueId value);
  void Assignment(const Node& node);
  void AugmentedAssignment(const Node& node);
  void AnnotatedAssignment(const Node& node);
  void Delete(const Node& target);

  // statements.cc
  void Statements(const std::vector<Node>& nodes);
  void Statement(const Node& node);
  void If(const Node& node);
  void While(const Node& node);
  void For(const Node& node);
  ValueId NextItem(const Span& span, ValueId iterator, BlockId header, BlockId exhausted);
  static bool IsRangeCall(const Node& node);
  void LoopBody(const Node& node, BlockId header, BlockId exhausted, ValueId iterator);
  void Unwind(const Span& span, size_t depth, const Action& go);
  void LeaveIteration(const Node& node);
  void Return(const Node& node);
  void Assert(const Node& node);
  void Raise(const Node& statement, const char* reason);
  void KeepIterators(const Span& span, size_t depth);

  // handlers.cc
  BlockId Protect(const Span& span, const Action& body, const Action& leave);
  void WithCleanup(const Span& span, const Action& body, const Action& cleanup);
  void Catch(const Span& span, BlockId handler, const std::function<void(ValueId)>& handle);
  void Try(const Node& node);
  void TryExcept(const Node& node);
  void ExceptClauses(const Node& node, ValueId exception);
  void ExceptStarClauses(const Node& node);
  void With(const Node& node, size_t item_index);

  // scopes.cc
  [[nodiscard]] Scope CurrentScope() const;
  void SwitchTo(const Span& span, const Scope& scope);
  void WithOwnSlots(const Span& span, const Action& body);
  Variable NewSlot(const std::string& name);
  void MoveClosureSlotsLast();
  void Inline(const Span& span, Scope inner, const std::function<void(const Take&)>& body,
              const Take& take);
  void CatchStopIteration(const Span& span, BlockId handler);
  ValueId CallIntrinsic(const Span& span, Intrinsic intrinsic, std::vector<ValueId> arguments);

  // comprehensions.cc
  std::optional<Scope> ScopeOfComprehension(const Node& node);
  void Clauses(const Node& node, size_t index, const Feed& items, const Action& innermost);
  Feed FirstItems(const Node& node, const Scope& scope);
  ValueId NewCollection(const Span& span, Syntax kind);
  void AddItem(const Span& span, Syntax kind, ValueId collection, ValueId item);
  ValueId Comprehension(const Node& node);
  Feed GeneratorExpression(const Node& node, const Scope& scope);

  // generators.cc
  std::optional<GeneratorCall> FindGeneratorCall(const Node& node);
  Feed GeneratorFunction(const Node& node, const GeneratorCall& call, const Span& iter_span);
  void Yield(const Node& node);
  Feed ItemsOf(ValueId iterator, bool may_be_generator);
  Feed InlinedItems(const Node& node, const Span& span);
  Feed Items(const Node& node, const Span& span);
  bool CanInlineItems(const Node& node);
  bool ForInlined(const Node& node, const Span& span);

  // consumers.cc
  [[nodiscard]] bool NamesBuiltin(const std::string& name) const;
  void UnlessReplaced(const Node& call, py::handle builtin, const Take& leave);
  ValueId ConsumerCall(const Node& node);
  Feed Enumerated(const Node& node);
  ValueId Consume(const Node& node, const std::string& name, ValueId function, bool is_inlined);
  ValueId Sum(const Span& span, const Feed& items, py::handle start);
  ValueId Search(const Span& span, const Feed& items, bool truth);
  ValueId Extreme(const Span& span, const Feed& items, ValueId function, const char* beats,
                  ValueId key, ValueId otherwise);

  // patterns.cc
  void Match(const Node& node);
  void SimplePattern(const Node& pattern, ValueId subject, BlockId mismatch);
  void ScriptPattern(const Node& pattern, ValueId subject, BlockId mismatch);

  // scripts.cc
  ValueId ExpressionScript(const Node& node, const char* reason, ValueId input = ir::kNone);
  ValueId StatementScript(const Node& node, const char* reason);
  ValueId EmitScript(const Span& span, const std::vector<Node>& body, const char* reason,
                     ValueId input = ir::kNone);
  ValueId GlobalsScope(const Span& span, const Node& first_statement, const NameUses& uses);

  py::object code_;
  py::handle globals_;
  TrustedSource source_;
  Variables variables_;
  Lowered& out_;
  Builder builder_;
  OwnConstants own_constants_;
  std::unordered_map<PyObject*, int64_t> constant_numbers_;
  std::vector<Span> code_spans_;
  std::vector<Enclosure> enclosures_;  // Outermost first.
  int frame_ = ir::kNone;              // In Lowered::frames.
  BlockId generator_end_ = ir::kNone;  // Where inlined code returns to.
  std::map<int, Take> yields_;         // By frame.
  int nested_generators_ = 0;
};

}  // namespace seamjit::interp
