// LLVM instructions for the ops that neither branch nor touch the words.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "exec/codegen/module_parts.h"
#include "ir/graph.h"

namespace seamjit::exec {

// A value's type, in a register or in memory.
struct Scalar {
  std::string_view llvm;
  int bits;
  bool is_signed;
};

Scalar InRegister(ir::Type type, bool is_signed = false);
Scalar InMemory(const std::string& element);
// Changes the width of an integer or a float, or between equal widths keeps the bits.
std::string_view CastInstruction(const Scalar& from, const Scalar& to);

// The pattern of an op whose text depends only on its types. value_ops.cc explains the fields.
std::optional<std::string_view> PlainPattern(ir::Opcode code);
std::string ExpandPattern(std::string_view pattern, const std::function<std::string(char)>& field);

constexpr std::string_view kMathAttributes = "nobuiltin willreturn memory(none)";

class ValueOps {
 public:
  ValueOps(const ir::Graph& graph, size_t graph_number, ModuleParts& module);

  // Indented lines that define the op's value. A checked op also defines `<value>.fits`.
  // Throws std::logic_error for an op that has no machine code.
  std::string Emit(ir::ValueId id);
  // The suffix for an element's load or store.
  std::string AliasSet(const ir::Op& op);

 private:
  std::string Pattern(const ir::Op& op);
  std::string Expand(std::string_view pattern, ir::ValueId id) const;
  std::string Checked(const ir::Op& op, std::string_view operation);
  std::string IsFinite(ir::Type type);
  std::string Call(const ir::Op& op, std::string_view name, std::string_view attributes,
                   bool takes_context = false);
  std::string CallMath(const ir::Op& op);
  std::string Store(const ir::Op& op);
  std::string HeapLoad(const ir::Op& op);

  [[nodiscard]] ir::Type OperandType(const ir::Op& op, size_t index = 0) const;

  const ir::Graph& graph_;
  size_t graph_number_;
  ModuleParts& module_;
  std::set<int64_t> alias_sets_;
};

}  // namespace seamjit::exec
