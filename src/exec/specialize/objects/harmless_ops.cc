#include "exec/specialize/objects/harmless_ops.h"

#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

// Whether the op changes nothing where it needs no frame.
bool OnlyReadsOrBuilds(Opcode code) {
  switch (code) {
    case Opcode::kCellNew:
    case Opcode::kContextMethods:
    case Opcode::kGlobalLoad:
    case Opcode::kPyBinary:
    case Opcode::kPyCompare:
    case Opcode::kPyDict:
    case Opcode::kPyFormat:
    case Opcode::kPyFunction:
    case Opcode::kPyGetAttr:
    case Opcode::kPyGetItem:
    case Opcode::kPyIn:
    case Opcode::kPyInPlace:
    case Opcode::kPyJoin:
    case Opcode::kPyList:
    case Opcode::kPySet:
    case Opcode::kPySpread:
    case Opcode::kPyTruth:
    case Opcode::kPyTuple:
    case Opcode::kPyUnary:
    case Opcode::kPyUnpack:
      return true;
    default:
      return false;
  }
}

}  // namespace

Ref RunHarmless(Tracer& t, const Step& step) {
  if (!OnlyReadsOrBuilds(step.code) || t.feedback().needed_frame || t.Failed(Reason::kResources)) {
    return nullptr;
  }
  const Id result = t.Emit(Opcode::kRunHarmless, BoxOperands(t), Type::kVoid, t.site);
  t.Guard(t.IsNonZero(t.AddressOf(result)), Reason::kResources);
  return UnboxResult(t, MakeObject(result));
}

Ref CellOfNewFunction(Tracer& t, const Value& function, int index) {
  const ir::Op& maker = t.OpOf(function.object());
  // Code with a longer closure fails its check, and is only on a path that never runs.
  const bool is_new = maker.code == Opcode::kRunHarmless && index < std::ssize(maker.operands) &&
                      t.knowledge.sites[maker.number].step().code == Opcode::kPyFunction;
  return is_new ? MakeObject(maker.operands[index]) : nullptr;
}

}  // namespace seamjit::exec::specialize
