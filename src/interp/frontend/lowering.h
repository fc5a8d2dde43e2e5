// Lowers one function's tree to a generic graph, in Python's order of evaluation.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "interp/code_objects.h"
#include "interp/frontend.h"
#include "interp/frontend/builder.h"
#include "interp/frontend/names.h"
#include "interp/frontend/source.h"
#include "interp/syntax.h"
#include "ir/graph.h"

namespace seamjit::interp {

class Lowering {
 public:
  Lowering(py::handle code, py::handle globals, const TrustedSource& source,
           const Variables& variables, Lowered& out);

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

  py::handle code_;
  py::handle globals_;
  const TrustedSource& source_;
  const Variables& variables_;
  Lowered& out_;
  Builder builder_;
  OwnConstants own_constants_;
  std::unordered_map<PyObject*, int64_t> constant_numbers_;
  std::vector<Span> code_spans_;
  std::vector<Enclosure> enclosures_;  // Outermost first.
};

}  // namespace seamjit::interp
