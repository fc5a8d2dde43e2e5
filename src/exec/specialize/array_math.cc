#include "exec/specialize/array_math.h"

#include <algorithm>
#include <utility>

#include "exec/array_kernels.h"
#include "exec/specialize/array_creation.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/elements.h"
#include "exec/specialize/float_ops.h"
#include "exec/specialize/integer_ops.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/scalars.h"
#include "interp/error_state.h"

namespace seamjit::exec::specialize {
namespace {

Ref Pending(Tracer& t, Kind dtype, Id length, std::string operation, Refs operands) {
  Value pending{{.form = Form::kPending, .kinds = Only(dtype), .extents = {kAnyExtent}},
                {kNone, kNone, kNone, length, kNone},
                std::move(operands)};
  pending.operation = std::move(operation);
  for (const Ref& operand : pending.items) std::erase(t.state.unevaluated, operand);
  t.spec.has_numeric_work = true;
  return t.state.unevaluated.emplace_back(Make(std::move(pending)));
}

// Adds to `results` the floats that would make NumPy warn if they were not finite.
Ref ElementOf(Tracer& t, const Ref& operand, Id index, Ids& results) {
  if (operand->Is(Form::kScalar)) return operand;
  if (operand->Is(Form::kArray))
    return LoadElement(t, *operand, ElementAddress(t, *operand, {index}));
  Refs items;
  for (const Ref& item : operand->items) items.push_back(ElementOf(t, item, index, results));
  if (operand->operation == "copy") return items[0];
  const Kind dtype = operand->dtype();
  if (In(dtype, kIntegers)) {
    const Id value = t.Emit(*WrappingOpcode(operand->operation),
                            {items[0]->parts[kInteger], items[1]->parts[kInteger]});
    return MakeScalar(t, dtype, WrapInteger(t, value, dtype));
  }
  const Id a = ToReal(t, *items[0], MachineType(dtype));
  const Id b = ToReal(t, *items[1], MachineType(dtype));
  std::erase_if(results, [&](Id id) { return id == a || (id == b && operand->operation != "/"); });
  results.push_back(FloatBinary(t, operand->operation, a, b, {}));
  return MakeScalar(t, dtype, results.back());
}

Id AllFinite(Tracer& t, Id so_far, const Ids& results) {
  for (const Id result : results) so_far = t.And(so_far, t.Emit(Opcode::kFloatIsFinite, {result}));
  return so_far;
}

// Computes a pending vector into memory that nothing else can see yet.
void Compute(Tracer& t, const Value& target, const Ref& pending) {
  std::erase(t.state.unevaluated, pending);
  const Ids finite =
      t.Repeat(pending->extent(0), {t.Bool(true)}, [&](Id index, const Ids& carried) {
        Ids results;
        const Ref element = ElementOf(t, pending, index, results);
        StoreElement(t, target, ElementAddress(t, target, {index}), *element);
        return Ids{AllFinite(t, carried[0], results)};
      });
  t.Guard(finite[0], Reason::kShape);
}

void RunKernel(Tracer& t, ArrayKernel kernel, const Value& target, const Ids& source,
               const Ids& source_strides) {
  Ids words = {t.Int(InfoOf(target.dtype()).size), t.Int(target.rank()), target.parts[kData]};
  for (const Ids& more : {source, target.shape(), target.strides(), source_strides}) {
    words.insert(words.end(), more.begin(), more.end());
  }
  t.spec.written_alias_sets.insert(target.alias_set);
  t.spec.has_numeric_work = true;
  t.Guard(t.Emit(Opcode::kArrayKernel, words, Type::kVoid, static_cast<int64_t>(kernel)),
          Reason::kResources);
  t.Emit(Opcode::kKeep, {target.object()});
}

// Reads all of a short source before it writes, so that overlap does not matter.
bool AssignShort(Tracer& t, const Value& target, const Ref& source) {
  const int64_t length = target.extents[0];
  Refs elements(length, source);
  if (source->IsArray()) {
    t.Guard(t.Eq(source->extent(0), t.Int(length)), Reason::kShape);
    elements = PendingElements(t, source, length);
  }
  t.Settle();
  for (int64_t i = 0; i < length; ++i)
    StoreElement(t, target, ElementAddress(t, target, {t.Int(i)}), *elements[i]);
  return true;
}

Ref Elementwise(Tracer& t, const std::string& op, Refs operands) {
  Kind dtype = kOtherKind;
  for (const Ref& operand : operands) {
    const bool is_real =
        Within(operand->kinds, kIntegers | kFloats) && !In(kWideInt, operand->kinds);
    if (!is_real || (operand->IsArray() ? operand->rank() != 1 : !operand->Is(Form::kScalar)))
      return nullptr;
  }
  for (const Kind left : Members(operands[0]->kinds)) {
    for (const Kind right : Members(operands[1]->kinds)) {
      if (dtype != kOtherKind && dtype != Promote(left, right)) return nullptr;
      dtype = Promote(left, right);
    }
  }
  const bool is_sum = op == "+" || op == "-" || op == "*";
  if (In(dtype, kFloats) ? (!is_sum && op != "/") || !AssumeIgnored(t, kUnderflowError)
                         : !WrappingOpcode(op) || dtype == kNpBool) {
    return nullptr;
  }
  Id length = kNone;
  for (Ref& operand : operands) {
    if (operand->Is(Form::kScalar)) {
      operand = CastScalar(t, operand, dtype);
    } else {
      if (length != kNone) t.Guard(t.Eq(length, operand->extent(0)), Reason::kShape);
      if (length == kNone || t.KnownInt(operand->extent(0))) length = operand->extent(0);
    }
  }
  return Pending(t, dtype, length, op, std::move(operands));
}

}  // namespace

Ref ArrayOperator(Tracer& t, const ir::Op& op) {
  if (op.code == Opcode::kPyBinary) return Elementwise(t, op.text, t.state.operands);
  if (op.code != Opcode::kPyInPlace) return nullptr;
  if (!t.state.operands[0]->IsArray())
    return t.state.operands[0]->Is(Form::kScalar) ? Elementwise(t, op.text, t.state.operands)
                                                  : nullptr;
  const Ref target = Evaluate(t, t.state.operands[0]);
  const Ref result = target->writable ? Elementwise(t, op.text, t.state.operands) : nullptr;
  if (result && Assign(t, *target, result)) return target;
  if (result) throw NoNativeForm();
  return nullptr;
}

Ref PendingCopy(Tracer& t, const Ref& array) {
  return Pending(t, array->dtype(), array->extent(0), "copy", {array});
}

Ref Evaluate(Tracer& t, Ref array) {
  if (!array->Is(Form::kPending)) return array;
  Ref evaluated = NewArray(t, array->dtype(), array->shape(), Layout::kC, false);
  Compute(t, *evaluated, array);
  t.Replace(std::move(array), evaluated);
  return evaluated;
}

void EvaluatePendingArrays(Tracer& t) {
  for (;;) {
    Ref held;
    t.ForEachHeld([&](const Ref& value) {
      if (!held && value->Is(Form::kPending)) held = value;
    });
    if (!held && t.state.unevaluated.empty()) return;
    Evaluate(t, held ? held : t.state.unevaluated.front());
  }
}

Refs PendingElements(Tracer& t, const Ref& vector, int64_t count) {
  std::erase(t.state.unevaluated, vector);
  Refs elements;
  Ids results;
  for (int64_t i = 0; i < count; ++i) elements.push_back(ElementOf(t, vector, t.Int(i), results));
  for (const Id result : results) RequireFinite(t, result);
  return elements;
}

void Fill(Tracer& t, const Value& target, const Value& element) {
  RunKernel(t, ArrayKernel::kFill, target, ElementWords(t, element), {});
}

void Copy(Tracer& t, const Value& target, const Value& source) {
  Ids strides(target.rank() - source.rank(), t.Int(0));
  for (int axis = 0; axis < source.rank(); ++axis) {
    const bool repeats = source.extents[axis] == 1;
    if (!repeats)
      t.Guard(t.Eq(source.extent(axis), target.extent(static_cast<int>(strides.size()))),
              Reason::kShape);
    strides.push_back(repeats ? t.Int(0) : source.stride(axis));
  }
  RunKernel(t, ArrayKernel::kCopy, target, {source.parts[kData]}, strides);
  t.Emit(Opcode::kKeep, {source.object()});
}

bool Assign(Tracer& t, const Value& target, Ref source) {
  if (source->Is(Form::kScalar)) source = CastScalar(t, source, target.dtype());
  if (!source || source->kinds != target.kinds || source->rank() > target.rank()) return false;
  if (target.rank() == 1 && target.extents[0] != kAnyExtent) {
    AssignShort(t, target, source);
  } else if (source->Is(Form::kScalar)) {
    if (target.dtype() == kComplex64) return false;
    t.Settle();
    Fill(t, target, *source);
  } else {
    if (source->Is(Form::kPending)) {
      // Nothing may be written until it is known that NumPy would not warn.
      const Ref buffer = ScratchArray(t, target, source->shape());
      Compute(t, *buffer, std::exchange(source, buffer));
    }
    t.Settle();
    Copy(t, target, *source);
  }
  t.NoteEffect();
  return true;
}

}  // namespace seamjit::exec::specialize
