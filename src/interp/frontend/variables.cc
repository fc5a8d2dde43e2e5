// Lowers reads, writes and deletions of variables.
#include <utility>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {

namespace {

Variable MirrorOf(const Variable& variable) {
  return {variable.name + ".cell", Storage::kLocal, variable.mirror};
}

}  // namespace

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
    if (!variable.is_mirrored) return;
    const BlockId done = builder_.NewBlock();
    const ValueId cell = Slot(span, Opcode::kLocalPeek, MirrorOf(variable));
    Require(span, builder_.Emit(span, Opcode::kIsBound, {cell}), done);
    Named(span, Opcode::kCellStore, variable.name + ".cell", {cell, value});
    builder_.Jump(span, done);
    builder_.Enter(done);
  } else {
    const ValueId cell = Slot(span, Opcode::kLocalLoad, variable);
    Named(span, Opcode::kCellStore, variable.name, {cell, value});
  }
}

// A cell with the variable's value. One that `is_kept` by its reader follows the variable.
ir::ValueId Lowering::CellOf(const Span& span, const Variable& variable, bool is_kept) {
  if (variable.storage != Storage::kLocal) return Slot(span, Opcode::kLocalPeek, variable);
  const auto new_cell = [&] {
    return Named(span, Opcode::kCellNew, variable.name, {Slot(span, Opcode::kLocalPeek, variable)});
  };
  if (!is_kept || !variable.is_mirrored) return new_cell();
  const Variable mirror = MirrorOf(variable);
  const BlockId missing = builder_.NewBlock();
  const BlockId ready = builder_.NewBlock();
  builder_.Switch(span,
                  builder_.Emit(span, Opcode::kIsBound, {Slot(span, Opcode::kLocalPeek, mirror)}),
                  ready, missing);
  builder_.Enter(missing);
  Store(span, mirror, new_cell());
  builder_.Jump(span, ready);
  builder_.Enter(ready);
  return Load(span, mirror);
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
