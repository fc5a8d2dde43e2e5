// Lowers reads, writes and deletions of variables.
#include <utility>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {

std::string Lowering::Mangled(const std::string& name) const {
  return Mangle(source_.class_name, name);
}

Variable Lowering::Resolve(const std::string& name) const { return variables_.Find(Mangled(name)); }

void Lowering::MakeCells(const Span& span) {
  for (const Variable& variable : variables_.all()) {
    if (variable.storage != Storage::kCell) continue;
    const ValueId content = variable.is_parameter ? Slot(span, Opcode::kLocalLoad, variable)
                                                  : builder_.Emit(span, Opcode::kUnbound);
    const ValueId cell = Named(span, Opcode::kCellNew, variable.name, {content});
    Slot(span, Opcode::kLocalStore, variable, {cell});
  }
}

ir::ValueId Lowering::Slot(const Span& span, Opcode code, const Variable& variable,
                           std::vector<ValueId> operands) {
  return builder_.Emit(span, {.code = code,
                              .operands = std::move(operands),
                              .number = variable.slot,
                              .text = variable.name});
}

ir::ValueId Lowering::Load(const Span& span, const Variable& variable) {
  if (variable.storage == Storage::kGlobal) {
    return Named(span, Opcode::kGlobalLoad, variable.name, {});
  }
  const ValueId held = Slot(span, Opcode::kLocalLoad, variable);
  if (variable.storage == Storage::kLocal) return held;
  return Named(span, Opcode::kCellLoad, variable.name, {held});
}

void Lowering::Store(const Span& span, const Variable& variable, ValueId value) {
  if (variable.storage == Storage::kGlobal) {
    Named(span, Opcode::kGlobalStore, variable.name, {value});
  } else if (variable.storage == Storage::kLocal) {
    Slot(span, Opcode::kLocalStore, variable, {value});
  } else {
    const ValueId cell = Slot(span, Opcode::kLocalLoad, variable);
    Named(span, Opcode::kCellStore, variable.name, {cell, value});
  }
}

// Unlike `del`, this accepts a variable that has no value.
void Lowering::Unbind(const Span& span, const Variable& variable) {
  if (variable.storage == Storage::kGlobal) {
    Store(span, variable, Constant(span, py::none()));
    DeleteVariable(span, variable);
  } else {
    Store(span, variable, builder_.Emit(span, Opcode::kUnbound));
  }
}

void Lowering::DeleteVariable(const Span& span, const Variable& variable) {
  if (variable.storage == Storage::kGlobal) {
    const Node statement(MakeNode("Delete", span, ListOf(MakeName(variable.name, "Del", span))));
    StatementScript(statement, "deleting a global");
  } else {
    Load(span, variable);  // Raises what `del` would.
    Unbind(span, variable);
  }
}

}  // namespace seamjit::interp
