#include "exec/specialize/lower.h"

#include <algorithm>
#include <utility>

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/array_views.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/arrays/products.h"
#include "exec/specialize/arrays/records.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/calls/calls.h"
#include "exec/specialize/calls/ctypes_calls.h"
#include "exec/specialize/calls/foreign.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/calls/opaque_calls.h"
#include "exec/specialize/calls/unpacking_calls.h"
#include "exec/specialize/fold.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/numbers/big_integers.h"
#include "exec/specialize/numbers/nans.h"
#include "exec/specialize/numbers/random_draws.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/numbers/times.h"
#include "exec/specialize/objects/attributes.h"
#include "exec/specialize/objects/builtin_methods.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/dates.h"
#include "exec/specialize/objects/harmless_ops.h"
#include "exec/specialize/objects/instance_ops.h"
#include "exec/specialize/objects/iterators.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/queue_ops.h"
#include "exec/specialize/objects/sequence_comparison.h"
#include "exec/specialize/objects/sequences.h"
#include "exec/specialize/objects/strings.h"
#include "exec/specialize/objects/tables.h"
#include "interp/layout/clearing_order.h"

namespace seamjit::exec::specialize {
namespace {

// Nanoseconds that one run of an op gains or loses against CPython.
int64_t NativeGain(Opcode code, bool needed_frame, const Refs& operands) {
  const auto is_array = [](const Ref& operand) {
    return (operand->Is(Form::kMethod) ? operand->items[0] : operand)->IsArray();
  };
  const auto is_numpy = [](const Ref& operand) { return (operand->kinds & kNumPyKinds) != 0; };
  if (needed_frame && std::ranges::any_of(operands, is_array)) return 400;
  if (std::ranges::any_of(operands, is_numpy)) return 40;
  // With no number to keep unboxed, CPython does the same work, and only its dispatch is saved.
  const bool has_number = std::ranges::any_of(operands, [](const Ref& operand) {
    return operand->Is(Form::kScalar) && operand->literal == nullptr;
  });
  if (needed_frame) return has_number ? 40 : 20;
  if ((ir::EffectsOf(code) & ir::kWritesAny) == 0 || code == Opcode::kPyTruth) return 1;
  return has_number ? 12 : 6;
}

int64_t OpaqueLoss(const Tracer& t, bool needed_frame) {
  const auto is_unboxed = [](const Ref& operand) {
    return !operand->Is(Form::kObject) && !operand->boxed && operand->literal == nullptr;
  };
  return (needed_frame ? 60 + (10 * std::ssize(t.state.frames)) : 0) + 15 +
         (15 * std::ranges::count_if(t.state.operands, is_unboxed));
}

Id IsBound(Tracer& t, const Value& value) {
  if (value.Is(Form::kScalar)) return t.Not(HasKind(t, value, Only(kUnboundKind)));
  return value.maybe_unbound ? t.Not(IsObject(t, value.object(), Unbound())) : t.Bool(true);
}

Ref Attribute(Tracer& t, const Ref& value, const std::string& name) {
  if (value->Is(Form::kConstant) && PyModule_CheckExact(value->constant)) {
    return LoadModuleAttribute(t, *value, name);
  }
  if (value->Is(Form::kConstant) && Py_IS_TYPE(value->constant, &PyUFunc_Type) &&
      (name == "at" || name == "accumulate")) {
    return MakeGroup(Form::kMethod, {value}, Intern(t, name));
  }
  if (value->IsArray()) return ArrayAttribute(t, value, name);
  if (name == "maxlen" && IsDequeValue(*value)) return DequeMaxlen(t, *value);
  if (Ref found = LoadAttribute(t, name)) return found;
  if (Ref method = BuiltinMethod(t, value, name)) return method;
  if (Ref field = DateField(t, *value, name)) return field;
  return value->IsScalar(kNumbers) ? ScalarAttribute(t, value, name) : nullptr;
}

Ref Operator(Tracer& t, const ir::Op& op, const Refs& operands) {
  if (op.text == "@") return MatMulInPlace(t, operands[0], operands[1]);
  if (std::ranges::any_of(operands, [](const Ref& operand) { return operand->IsArray(); })) {
    return ArrayOperator(t, op);
  }
  if (Ref result = SequenceOperator(t, op)) return result;
  if (std::ranges::any_of(operands, IsTime)) {
    return op.code == Opcode::kPyUnary ? TimeUnary(t, op.text, operands[0])
                                       : TimeBinary(t, op.text, operands[0], operands[1]);
  }
  if (AreBigIntegerOperands(operands)) {
    return (op.code == Opcode::kPyCompare ? CompareBig : BigIntegerBinary)(t, op.text, *operands[0],
                                                                           *operands[1]);
  }
  if (op.code == Opcode::kPyUnary) return ScalarUnary(t, op.text, operands[0]);
  if (op.code == Opcode::kPyCompare) return Compare(t, op.text, operands[0], operands[1]);
  return ScalarBinary(t, op.text, operands[0], operands[1]);
}

// Null if the op has no native form for these operands.
Ref Native(Tracer& t, const ir::Op& op) {
  const Refs operands = t.state.operands;
  if (NeedsAlignedOperands(t, op.code)) return nullptr;
  if (Ref result = TableOp(t, op)) return result;
  if (Ref result = StringOp(t, op)) return result;
  if (Ref result = InheritedOp(t, op)) return result;
  switch (op.code) {
    case Opcode::kObject:
      return FromLiteral(t, PyList_GET_ITEM(t.frame().unit->lowered.constants.ptr(), op.number));
    case Opcode::kUnbound:
      return MakeScalar(t, kUnboundKind);
    case Opcode::kIsBound:
      return MakeScalar(t, kBool, IsBound(t, *operands[0]));
    case Opcode::kGlobalLoad:
      return LoadGlobal(t, op.text);
    case Opcode::kCellLoad:
      return LoadCell(t, *operands[0], op.text);
    case Opcode::kGlobalStore:
      return StoreVariable(t, t.frame().unit->globals.ptr(), op.text);
    case Opcode::kCellStore:
      t.knowledge.Note(t.knowledge.stored_names, op.text);
      return StoreCell(t, *operands[0], operands[1]);
    case Opcode::kPyUnary:
    case Opcode::kPyBinary:
    case Opcode::kPyInPlace:
    case Opcode::kPyCompare:
      return Operator(t, op, operands);
    case Opcode::kMatMul:
      return MatMul(t, operands[0], operands[1]);
    case Opcode::kPyIs:
      return Identity(t);
    case Opcode::kPyIn:
      if (Ref found = Contains(t, operands[0], operands[1])) return found;
      return SearchSequence(t);
    case Opcode::kPyTruth:
      return Truth(t, *operands[0]);
    case Opcode::kPyNot:
      if (operands[0]->Is(Form::kObject)) {
        return MakeScalar(t, kBool, IsObject(t, operands[0]->object(), Py_False));
      }
      return MakeScalar(t, kBool, t.Not(ScalarTruth(t, *operands[0])));
    case Opcode::kPyGetAttr:
      if (IsStructured(operands[0]->form)) return AccessRecords(t, op);
      if (Ref draw = DrawMethod(t, op.text)) return draw;
      return Attribute(t, operands[0], op.text);
    case Opcode::kPySetAttr:
      return operands[0]->Is(Form::kRecord) ? AccessRecords(t, op) : StoreAttribute(t, op.text);
    case Opcode::kPyGetItem:
      if (IsStructured(operands[0]->form)) return AccessRecords(t, op);
      return operands[0]->IsArray() ? ArrayItem(t) : SequenceItem(t, operands[0], operands[1]);
    case Opcode::kPySetItem:
      if (IsStructured(operands[0]->form)) return AccessRecords(t, op);
      return operands[0]->IsArray() ? SetArrayItem(t) : SetSequenceItem(t);
    case Opcode::kPyCall:
      if (IsCallOfDraw(t)) return CallDraw(t, op.keys);
      if (Ref result = CallCtypesFunction(t, op.keys)) return result;
      return CallBuiltin(t, op.keys);
    case Opcode::kPyTuple:
      return operands.size() <= kMaxTupleItems ? MakeGroup(Form::kTuple, operands) : nullptr;
    case Opcode::kPyDelItem:
      return DeleteListItem(t);
    case Opcode::kPyList:
      if (Ref unseen = ListDisplay(t, t.frame().unit->plan.StepAt(t.frame().at).op)) return unseen;
      return NewList(t);
    case Opcode::kPySpread:
      return SpreadArgument(t, operands[0]);
    case Opcode::kPySlice:
      return MakeGroup(Form::kSlice, operands);
    case Opcode::kPyUnpack:
      return Unpack(t, operands[0], op.number);
    case Opcode::kTupleGet:
      if (!operands[0]->Is(Form::kTuple)) return nullptr;
      return operands[0]->items[op.number]->Is(Form::kObject) &&
                     !operands[0]->items[op.number]->maybe_unbound
                 ? UnboxResult(t, operands[0]->items[op.number])
                 : operands[0]->items[op.number];
    case Opcode::kKeep:
      Drop(t, std::exchange(t.state.operands, {})[0]);
      return Dead();
    case Opcode::kPyIter:
      return MakeIterator(t, 0);
    default:
      return nullptr;
  }
}

// Some ops of the frontend's pass the unbound value along.
bool MayGiveUnbound(Opcode code) {
  return code == Opcode::kPyNext || code == Opcode::kTupleGet || code == Opcode::kExceptionSwap ||
         code == Opcode::kCellPeek;
}

Id EmitGeneric(Tracer& t, const Step& step) {
  if (const Id result = EmitOpaqueCall(t, step); result != kNone) return result;
  Ids words = BoxOperands(t);
  for (size_t i = 0; step.code == Opcode::kPyBinary && i < words.size(); ++i) {
    t.knowledge.sites[t.site].is_held_elsewhere[i] |= IsHeld(t, words[i]);
  }
  std::ranges::copy(WatchedArrays(t), std::back_inserter(words));
  return t.Emit(Opcode::kRunGeneric, words, Type::kVoid, t.site);
}

Ref Opaque(Tracer& t, const Step& step) {
  if (t.feedback().runs == 0) {
    t.Leave(Reason::kUnreached);
    return nullptr;
  }
  if (Ref result = RunHarmless(t, step)) return result;
  t.knowledge.Note(t.knowledge.graphs_that_run_python, t.graph_number);
  t.Settle();
  const Id object = EmitGeneric(t, step);
  Ref result = Make({{.maybe_unbound = MayGiveUnbound(step.code)}, {object}});
  t.GuardAfterOp(result, t.Emit(Opcode::kIsFresh, {}));
  if (step.result == kNone) return Dead();
  if (!result->maybe_unbound) return UnboxResult(t, result);
  std::optional<ValueType> seen = t.feedback().ResultType();
  if (!seen || seen->form != Form::kScalar) return result;
  seen->kinds |= Only(kUnboundKind);
  return Unbox(t, result, *seen);
}

// Whether the op's native form has failed in a way that a better guess cannot cure.
bool NeedsSlowPath(const Tracer& t, Opcode code) {
  if (code == Opcode::kGlobalLoad || code == Opcode::kCellLoad || code == Opcode::kPyGetAttr) {
    return false;
  }
  const Feedback& feedback = t.feedback();
  const std::optional<ValueType> seen = feedback.ResultType();
  const int cured_by_widening = seen && In(kWideInt, seen->kinds) ? 1 : 0;
  const int cured_by_broadcasting = IsBinaryOperator(code) ? 1 : 0;
  return t.Failed(Reason::kDomain) || feedback.Failures(Reason::kShape) > cured_by_broadcasting ||
         feedback.Failures(Reason::kOverflow) > cured_by_widening ||
         feedback.Failures(Reason::kDivisor) > 1 || feedback.Failures(Reason::kType) > 2;
}

bool MayChangeContainer(const Tracer& t, Opcode code) {
  if (code != Opcode::kPySetItem && code != Opcode::kPyDelItem && code != Opcode::kPyCall)
    return false;
  const Value& first = *t.state.operands[0];
  if (code != Opcode::kPyCall) return first.Is(Form::kObject);
  return first.Is(Form::kMethod) && !first.items.empty() && first.items[0]->Is(Form::kObject);
}

Ref NativeWithSlowPath(Tracer& t, const Step& step, const ir::Op& op) {
  t.Settle();
  const State before = t.state;
  std::vector<BlockId> failures;
  t.slow_path = &failures;
  Ref result = Native(t, op);
  if (result && t.state.checkpoint) {
    t.state.operands.push_back(result);
    t.Settle();
    result = t.state.operands.back();
  }
  t.slow_path = nullptr;
  std::vector<Branch> paths;
  if (result) {
    paths.push_back(t.SuspendAfterOp(result));
  } else {
    failures.push_back(t.block);
  }
  std::vector<Branch> slow;
  slow.reserve(failures.size());
  for (const BlockId failure : failures) slow.push_back({failure, before});
  if (Merge(t, std::move(slow))) {
    if (Ref redone = Opaque(t, step)) paths.push_back(t.SuspendAfterOp(redone));
  }
  if (!Merge(t, std::move(paths))) return nullptr;
  return t.TakeResult();
}

// Nothing if CPython must do the op; a null result if this path ends.
std::optional<Ref> TryNative(Tracer& t, const Step& step) {
  const ir::Op& op = t.frame().unit->graph().ops[step.op];
  const int site = t.site;
  const int64_t gain =
      (t.feedback().runs + 1) * NativeGain(step.code, t.feedback().needed_frame, t.state.operands);
  if (std::optional<Ref> result = InlineOverload(t, step)) return result;
  if (step.code == Opcode::kPyCall) {
    if (std::optional<Ref> result = CallFunction(t, step)) return result;
  }
  const bool slow = NeedsSlowPath(t, step.code);
  try {
    if (step.code == Opcode::kPyCallUnpacking) {
      if (std::optional<Ref> result = CallUnpacking(t, step)) return result;
    }
    const Refs given = t.state.operands;
    const Refs by_value = t.state.operands = OperandsByValue(t, op);
    Ref result = FoldLiterals(t, step);
    if (!result) result = slow ? NativeWithSlowPath(t, step, op) : Native(t, op);
    if (!result && !slow) {
      for (size_t i = 0; i < std::min(given.size(), t.state.operands.size()); ++i) {
        if (by_value[i] != given[i] && t.state.operands[i] == by_value[i])
          t.state.operands[i] = given[i];
      }
      return std::nullopt;
    }
    t.spec.gain += gain;
    return result;
  } catch (const NoNativeForm&) {
    t.knowledge.Note(t.knowledge.generic_sites, site);
    throw Restart();
  }
}

}  // namespace

Ref Truth(Tracer& t, const Value& value) {
  t.spec.has_numeric_work |= value.IsScalar(kNumbers);
  const Id truth = value.Is(Form::kScalar) ? ScalarTruth(t, value) : SequenceTruth(t, value);
  return truth == kNone ? nullptr : MakeScalar(t, kBool, truth);
}

namespace {

// Whether the answer of `is` was lost in unboxing. There is only one object for a bool or a small
// int.
bool MayBeSameUnboxedNumber(const Tracer& t) {
  constexpr Kinds kWithIdentity = kNumbers & ~kBools;
  constexpr int kBitsOfSharedInts = 8;
  const Refs& operands = t.state.operands;
  if (operands[0] == operands[1] ||
      std::ranges::none_of(operands, [](const Ref& value) { return value->Is(Form::kScalar); }))
    return false;
  Kinds common = kWithIdentity;
  for (size_t side = 0; side < operands.size(); ++side) {
    const Value& value = *operands[side];
    Kinds kinds = value.Is(Form::kScalar) ? value.kinds : 0;
    if (value.IsScalar(kPythonInts) && value.bits <= kBitsOfSharedInts) return false;
    if (value.literal != nullptr && (kinds & kNamedNans) != 0) return false;
    if (value.Is(Form::kObject)) {
      for (const py::object& type : t.feedback().Operand(side).types)
        kinds |= Only(KindOfClass(type.ptr()));
    }
    common &= In(kWideInt, kinds) ? kinds | Only(kInt) : kinds;
  }
  return common != 0 && (operands[0]->literal == nullptr || operands[1]->literal == nullptr);
}

}  // namespace

Ref Identity(Tracer& t) {
  t.spec.has_numeric_work = true;
  const Refs& operands = t.state.operands;
  if (operands[0] == operands[1] && !operands[0]->Is(Form::kScalar))
    return MakeScalar(t, kBool, t.Bool(true));
  for (const int side : {0, 1}) {
    const Value& other = *operands[1 - side];
    if (operands[side]->kinds != Only(kNoneKind) || other.Is(Form::kObject)) continue;
    return MakeScalar(t, kBool,
                      other.Is(Form::kScalar) ? HasKind(t, other, Only(kNoneKind)) : t.Bool(false));
  }
  for (const int side : {0, 1}) {
    const Value& value = *operands[side];
    const Kinds name = value.literal != nullptr ? value.kinds & kNamedNans : 0;
    if (name != 0 && operands[1 - side]->Is(Form::kScalar))
      return MakeScalar(t, kBool, HasKind(t, *operands[1 - side], name));
  }
  if (MayBeSameUnboxedNumber(t)) throw Unsupported("it asks whether two numbers are one object");
  if (operands[0]->Is(Form::kConstant) && operands[1]->Is(Form::kConstant)) {
    return MakeScalar(t, kBool, t.Bool(operands[0]->constant == operands[1]->constant));
  }
  if (std::ranges::any_of(operands,
                          [](const Ref& operand) { return operand->Is(Form::kInstance); })) {
    return MakeScalar(t, kBool, t.Bool(false));
  }
  const bool same = operands[0] == operands[1];
  const Ids objects = BoxOperands(t);
  // Both must be alive at once, or the second could be given the first one's address.
  for (const Id object : objects) t.Emit(Opcode::kKeep, {object});
  return MakeScalar(t, kBool,
                    same ? t.Bool(true) : t.Eq(t.AddressOf(objects[0]), t.AddressOf(objects[1])));
}

Ref LowerOp(Tracer& t, const Step& step) {
  if (step.code != Opcode::kPyBinary && step.code != Opcode::kPyInPlace) {
    for (const Ref& operand : t.state.operands) t.NeedExact(*operand);
  }
  // Other threads may run during a kernel, so none may come between an op's checks and its store.
  if (MayChangeContainer(t, step.code)) EvaluatePendingArrays(t);
  const auto lower = [&](bool may_be_native) {
    if (may_be_native) {
      if (std::optional<Ref> result = TryNative(t, step)) return *std::move(result);
    }
    t.spec.gain -= (t.feedback().runs + 1) * OpaqueLoss(t, t.feedback().needed_frame);
    t.spec.fallback_sites.push_back(t.site);
    return Opaque(t, step);
  };
  BoxSharedNans(t);
  if (t.knowledge.generic_sites.contains(t.site)) return lower(false);
  RefineOperands(t, step.code);
  UnboxLongLong(t, step.code);
  const std::optional<Ref> result = SwitchOnClass(t, step, lower);
  return result ? *result : lower(true);
}

void LowerReturn(Tracer& t) {
  // The result is held twice, in its register and as the operand.
  Refs& registers = t.frame().registers;
  std::fill(registers.begin() + t.frame().unit->plan.local_count, registers.end(), nullptr);
  t.Settle();
  BoxSharedNans(t);
  const Ids results = t.graph_number != 0                ? NativeResults(t)
                      : t.spec.foreign_result != nullptr ? ForeignResults(t, *t.spec.foreign_result)
                                                         : BoxOperands(t);
  const Refs held = std::move(t.frame().registers);
  t.NoteEffect();
  interp::InClearingOrder(held, [&](const Ref& value) { Drop(t, value); });
  if (t.graph_number != 0 && t.state.finaliser != Finaliser::kNo) {
    t.knowledge.Note<const Unit*>(t.knowledge.callees_drop_objects, t.frame().unit);
  }
  t.Terminate(Opcode::kReturn, results);
}

}  // namespace seamjit::exec::specialize
