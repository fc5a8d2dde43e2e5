#include "exec/specialize/numbers/nans.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "exec/fusion/inner_loops.h"
#include "exec/known_callables.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/container_layout.h"
#include "interp/layout/object_layout.h"
#include "interp/nan_identity.h"

namespace seamjit::exec::specialize {
namespace {

bool MayBeUnnamedNan(const Value& value) {
  return value.Is(Form::kScalar) && (value.kinds & kInexactKinds) != 0 && value.literal == nullptr;
}

Id HasNanName(Tracer& t, const Value& scalar) {
  if ((scalar.kinds & kNamedNans) == 0) return t.Bool(false);
  return t.Le(t.Int(kFirstNamedNan), scalar.parts[kTag]);
}

Id IsNoUnnamedNan(Tracer& t, const Value& number) {
  const auto equals_itself = [&](Id real) {
    return real == kNone ? t.Bool(true) : t.Emit(Opcode::kFloatEq, {real, real});
  };
  const Id real_is_plain = equals_itself(number.parts[kReal]);
  const Id is_plain = t.And(real_is_plain, equals_itself(number.parts[kImaginary]));
  return t.Or(is_plain, HasNanName(t, number));
}

bool IsArithmeticOp(Opcode code) {
  return code == Opcode::kPyBinary || code == Opcode::kPyInPlace || code == Opcode::kPyCompare;
}

// Whether the current op is a load whose result goes to an operator, and no further.
bool LoadsForArithmetic(Tracer& t) {
  const std::vector<Step>& steps = t.frame().unit->plan.blocks[t.frame().at.block].steps;
  const auto load = steps.begin() + static_cast<ptrdiff_t>(t.frame().at.index);
  if (load->code != Opcode::kPyGetItem && load->code != Opcode::kPyGetAttr &&
      load->code != Opcode::kLocalLoad && load->code != Opcode::kGlobalLoad &&
      load->code != Opcode::kCellLoad)
    return false;
  const auto user = std::find_if(load + 1, steps.end(), [&](const Step& step) {
    return std::ranges::count(step.operands, load->result) != 0;
  });
  return user != steps.end() && IsArithmeticOp(user->code) &&
         std::ranges::count(user->releases, load->result) != 0;
}

bool ComesFromPython(const ir::Op& op) {
  return op.code == Opcode::kRunGeneric || op.code == Opcode::kCallOpaque ||
         op.code == Opcode::kRunHarmless || op.code == Opcode::kRunPure ||
         op.code == Opcode::kHeapMake;
}

// The kinds of an operand that is an object only because it may be a NaN. Otherwise none.
Kinds KindsOfNumberObject(const Tracer& t, size_t operand) {
  const Value& value = *t.state.operands[operand];
  if (value.Is(Form::kConstant)) return HoldsNan(value.constant) ? Only(KindOf(value.constant)) : 0;
  if (!value.Is(Form::kObject) || value.maybe_unbound) return 0;
  if (value.constant != nullptr) return Only(KindOfClass(value.constant)) & kInexactKinds;
  Kinds kinds = 0;
  for (const py::object& type : t.feedback().Operand(operand).types)
    kinds |= Only(KindOfClass(type.ptr()));
  const bool suits = (kinds & kInexactKinds) != 0 && !t.Failed(Reason::kType) &&
                     UnboxesInline(t, ScalarType(kinds));
  return suits ? kinds : 0;
}

bool OnlyReadsArguments(const Value& callee) {
  static const std::set<std::string_view> builtins = {
      "abs", "bool", "complex", "divmod", "int", "isinstance", "pow", "round", "type"};
  if (callee.Is(Form::kMethod)) return callee.items[0]->IsArray();
  if (!callee.Is(Form::kConstant)) return false;
  const std::string_view name = NameOfCallable(callee.constant);
  return builtins.contains(name) || name.starts_with("math.") || name.starts_with("cmath.") ||
         name.starts_with("numpy.") || fusion::IsScalarSpecialFunction(callee.constant);
}

bool OnlyNeedsValues(const Tracer& t, const ir::Op& op) {
  const Opcode code = op.code;
  const Refs& operands = t.state.operands;
  if (code == Opcode::kPyCall) return OnlyReadsArguments(*operands[0]);
  if (code == Opcode::kPySetItem || code == Opcode::kPySetAttr) {
    const Value& target = *operands[0];
    return target.IsArray() || IsStructured(target.form) ||
           (target.Is(Form::kObject) && target.constant != nullptr &&
            IsBufferType(reinterpret_cast<PyTypeObject*>(target.constant)));
  }
  // Of a float, +x is x itself.
  const bool negates = code == Opcode::kPyUnary && op.text != "+";
  if (!IsArithmeticOp(code) && !negates && code != Opcode::kPyTruth) return false;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]->Is(Form::kScalar) && !operands[i]->IsArray() &&
        KindsOfNumberObject(t, i) == 0)
      return false;
  }
  return true;
}

Ref WithPlainItems(Tracer& t, const Ref& value) {
  if (!value->Is(Form::kTuple) && !value->Is(Form::kList)) return WithoutNanNames(t, value);
  Value copy = *value;
  for (Ref& item : copy.items) item = WithPlainItems(t, item);
  return copy.items == value->items ? value : Make(std::move(copy));
}

// The scalars that boxing `within` would box, which may be NaNs and have a further holder.
Refs SharedNumbers(const Tracer& t, const Refs& within) {
  std::map<Ref, int> holders;
  const std::function<void(const Ref&)> count = [&](const Ref& value) {
    if (!value || ++holders[value] > 1 || !ShowsItems(value->form) || value->boxed) return;
    std::ranges::for_each(value->items, count);
  };
  std::ranges::for_each(t.state.operands, count);
  Refs shared;
  for (const Ref& whole : within) {
    Walk(whole, [&](const Ref& part) {
      if (!MayBeUnnamedNan(*part) || !holders.contains(part) ||
          std::ranges::count(shared, part) != 0)
        return;
      bool is_shared = holders[part] > 1;
      t.ForEachHeld([&](const Ref& other) { is_shared |= other == part; });
      if (is_shared) shared.push_back(part);
    });
  }
  return shared;
}

}  // namespace

void RefuseStoredNan(Tracer& t, const Value& number, Id object) {
  if (!MayBeUnnamedNan(number) || LoadsForArithmetic(t)) return;
  Id may_stay_unboxed = IsNoUnnamedNan(t, number);
  if (object != kNone && ComesFromPython(t.OpOf(object)) && !IsHeld(t, object)) {
    const Id references = LoadField(t, object, offsets::kReferences, Type::kI64, "u32");
    may_stay_unboxed = t.Or(may_stay_unboxed, t.Eq(references, t.Int(1)));
  }
  t.Guard(may_stay_unboxed, Reason::kType);
}

Ref WithoutNanNames(Tracer& t, const Ref& scalar) {
  if (!scalar->Is(Form::kScalar) || (scalar->kinds & kNamedNans) == 0) return scalar;
  Value plain = *scalar;
  plain.kinds &= ~kNamedNans;
  plain.parts[kTag] = IsSingle(plain.kinds)
                          ? kNone
                          : t.Select(HasNanName(t, *scalar), t.Int(kFloat), scalar->parts[kTag]);
  return Make(std::move(plain));
}

Refs OperandsByValue(Tracer& t, const ir::Op& op) {
  Refs operands = t.state.operands;
  if (!OnlyNeedsValues(t, op)) return operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (const Kinds kinds = KindsOfNumberObject(t, i)) {
      const Id object = Box(t, operands[i]);
      operands[i] = LoadNumber(t, {t.PointerTo(object), object}, kinds);
    } else {
      operands[i] = WithPlainItems(t, operands[i]);
    }
  }
  return operands;
}

void RefuseSharedNans(Tracer& t, const Ref& value) {
  for (const Ref& number : SharedNumbers(t, {value}))
    t.Guard(IsNoUnnamedNan(t, *number), Reason::kSharedNan);
}

void BoxSharedNans(Tracer& t) {
  if (!t.Failed(Reason::kSharedNan)) return;
  for (const Ref& number : SharedNumbers(t, t.state.operands)) {
    // A copy has no other holder.
    const Id object = Box(t, Make(*number));
    t.Replace(number, Make({{.maybe_unbound = In(kUnboundKind, number->kinds)}, {object}}));
  }
}

}  // namespace seamjit::exec::specialize
