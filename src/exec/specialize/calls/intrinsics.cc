#include "exec/specialize/calls/intrinsics.h"

#include <algorithm>
#include <cmath>

#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

Ref TestUnchanged(Tracer& t, const Refs& arguments) {
  Ref callee = arguments[0];
  Id is_bound = t.Bool(true);
  if (arguments.size() > 4) {
    // The method of a built-in type.
    if (callee->Is(Form::kMethod)) return MakeScalar(t, kBool, t.Bool(false));
    if (!callee->Is(Form::kBoundMethod)) return nullptr;
    const Id self = Box(t, callee->items[1]);
    is_bound = t.Eq(t.AddressOf(self), t.AddressOf(Box(t, t.state.operands.back())));
    callee = callee->items[0];
  }
  if (!callee->Is(Form::kObject)) return nullptr;
  const Id function = t.Constant(arguments[1]->literal);
  const Id code = LoadField(t, function, offsets::kFunctionCode, Type::kPtr);
  const Id defaults = LoadField(t, function, offsets::kFunctionDefaults, Type::kPtr);
  const Id has_defaults = arguments[3]->literal == Py_None
                              ? t.Eq(t.AddressOf(defaults), t.Int(0))
                              : IsObject(t, defaults, arguments[3]->literal);
  return MakeScalar(t, kBool,
                    t.And(t.And(is_bound, IsObject(t, callee->object(), arguments[1]->literal)),
                          t.And(IsObject(t, code, arguments[2]->literal), has_defaults)));
}

// One operand of a step of `sum`.
struct Summand {
  Summand(Tracer& t, const Ref& value)
      : is_float(value->IsArray() ? t.Bool(false) : HasKind(t, *value, Only(kFloat))),
        is_int(value->IsArray() ? t.Bool(false) : HasKind(t, *value, Only(kInt) | Only(kBool))),
        real(!value->IsArray() && In(kFloat, value->kinds) ? value->parts[kReal] : t.Float(0)) {}

  Id is_float;
  Id is_int;
  Id real;
};

Ref SettledTotal(Tracer& t, const Refs& arguments) {
  const Ref& total = arguments[0];
  const Id error = arguments[1]->parts[kReal];
  const Summand item(t, arguments[2]);
  const Id ends_run = t.Not(t.Or(item.is_float, item.is_int));
  if (total->IsArray() || !In(kFloat, total->kinds) || t.KnownInt(ends_run) == 0) return total;
  const Id has_error =
      t.And(t.Emit(Opcode::kFloatIsFinite, {error}), t.Emit(Opcode::kFloatNe, {error, t.Float(0)}));
  const Ref settled =
      MakeScalar(t, kFloat, t.Emit(Opcode::kFloatAdd, {total->parts[kReal], error}));
  return SelectScalar(t, t.And(ends_run, has_error), *settled, *total);
}

Ref NextSumError(Tracer& t, const Refs& arguments) {
  const Summand total(t, arguments[0]);
  const Id error = arguments[1]->parts[kReal];
  const Summand item(t, arguments[2]);
  const Summand next(t, arguments[3]);
  const Id is_larger = t.Emit(
      Opcode::kFloatLe, {t.Intrinsic("fabs", {item.real}), t.Intrinsic("fabs", {total.real})});
  const Id rest =
      t.Emit(Opcode::kFloatSub, {t.Select(is_larger, total.real, item.real), next.real});
  const Id lost = t.Emit(Opcode::kFloatAdd, {rest, t.Select(is_larger, item.real, total.real)});
  const Id goes_on = t.Or(t.And(t.Or(total.is_float, total.is_int), item.is_int),
                          t.And(total.is_int, next.is_float));
  return MakeScalar(
      t, kFloat,
      t.Select(t.And(total.is_float, item.is_float), t.Emit(Opcode::kFloatAdd, {error, lost}),
               t.Select(goes_on, error, t.Float(NAN))));
}

}  // namespace

Ref CallIntrinsic(Tracer& t, Intrinsic intrinsic, const Refs& arguments) {
  if (intrinsic == Intrinsic::kIsUnchanged) return TestUnchanged(t, arguments);
  const bool are_native = std::ranges::all_of(arguments, [](const Ref& value) {
    return value->IsArray() || value->IsScalar(~Only(kWideInt));
  });
  if (intrinsic == Intrinsic::kLeaveGenerator || !are_native) return nullptr;
  return intrinsic == Intrinsic::kSettleSum ? SettledTotal(t, arguments)
                                            : NextSumError(t, arguments);
}

}  // namespace seamjit::exec::specialize
