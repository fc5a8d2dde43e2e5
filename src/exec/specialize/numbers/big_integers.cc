#include "exec/specialize/numbers/big_integers.h"

#include <algorithm>

#include "exec/runtime/big_integers.h"
#include "exec/specialize/numbers/integer_ops.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"

namespace seamjit::exec::specialize {
namespace {

Id IntegerObject(Tracer& t, const Value& integer) { return Box(t, Make(integer)); }

Ref MadeInteger(Tracer& t, Id object) {
  t.Guard(t.IsNonZero(t.AddressOf(object)), Reason::kDomain);
  return MakeObject(object, reinterpret_cast<PyObject*>(&PyLong_Type));
}

// The state of a 128-bit generator, shifted down to what a scalar holds.
Ref ShiftedNatural(Tracer& t, const Value& natural, int64_t count) {
  if (natural.low128 == kNone) {
    t.Guard(CallReader(t, SEAMJIT_NATIVE(IsNatural128), {IntegerObject(t, natural)}, {}),
            Reason::kOverflow);
  }
  const Id shifted = t.Emit(Opcode::kUintShr, {Low128(t, natural), t.Int(count, Type::kI128)});
  return PythonInt(t, shifted, 128 - static_cast<int>(count));
}

}  // namespace

bool IsBigInteger(const Value& value) {
  return (value.IsExactly(PyLong_Type) && !value.maybe_unbound) ||
         (value.Is(Form::kConstant) && PyLong_CheckExact(value.constant));
}

bool AreBigIntegerOperands(const Refs& operands) {
  const auto is_big = [](const Ref& value) { return IsBigInteger(*value); };
  return operands.size() == 2 && std::ranges::any_of(operands, is_big) &&
         std::ranges::all_of(operands, [&](const Ref& value) {
           return is_big(value) || value->IsScalar(kPythonInts);
         });
}

Id Low128(Tracer& t, const Value& integer) {
  if (integer.low128 != kNone) return integer.low128;
  if (integer.Is(Form::kScalar)) return t.Resize(integer.parts[kInteger], Type::kI128);
  const auto word = [&](int64_t index) {
    const Id bits = integer.Is(Form::kConstant) ? t.Int(BigIntegerWord(integer.constant, index))
                                                : CallReader(t, SEAMJIT_NATIVE(BigIntegerWord),
                                                             {integer.object(), t.Int(index)}, {});
    return t.Resize(bits, Type::kI128, false);
  };
  const Id low = word(0);
  return t.Or(low, t.Emit(Opcode::kIntShl, {word(1), t.Int(64, Type::kI128)}));
}

Ref Natural128(Tracer& t, Id bits) {
  const Id high = t.Resize(t.Emit(Opcode::kUintShr, {bits, t.Like(bits, 64)}), Type::kI64);
  Value natural = *MadeInteger(
      t, CallMaker(t, SEAMJIT_NATIVE(NewNatural128), {t.Resize(bits, Type::kI64), high}));
  natural.low128 = bits;
  return Make(std::move(natural));
}

Ref BigIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  t.spec.has_numeric_work = true;
  if (Ref modular = ModularBinary(t, op, a, b)) return modular;
  const std::optional<ValueType> seen = t.feedback().ResultType();
  const bool gives_scalar = !seen || seen->form == Form::kScalar;
  if (IsBigInteger(a) && b.IsScalar(Only(kInt))) {
    const Id right = b.parts[kInteger];
    const int64_t count = t.KnownInt(right).value_or(0);
    if (op == ">>" && count > 0 && count < 128 && gives_scalar && !t.Failed(Reason::kOverflow)) {
      return ShiftedNatural(t, a, count);
    }
    if (op == "%") {
      t.Guard(t.Lt(t.Int(0), right), Reason::kDivisor);
      return PythonInt(
          t, CallReader(t, SEAMJIT_NATIVE(BigIntegerRemainder), {IntegerObject(t, a), right}, {}),
          std::min(b.bits, 63));
    }
  }
  if (std::string_view("+-&|^<>").find(op[0]) == std::string_view::npos) return nullptr;
  const Ids arguments = {t.Int(op[0]), IntegerObject(t, a), IntegerObject(t, b)};
  return UnboxResult(t,
                     MadeInteger(t, CallMaker(t, SEAMJIT_NATIVE(CombineBigIntegers), arguments)));
}

Ref CompareBig(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  t.spec.has_numeric_work = true;
  const Id order = CallReader(t, SEAMJIT_NATIVE(CompareBigIntegers),
                              {IntegerObject(t, a), IntegerObject(t, b)}, {});
  return MakeScalar(
      t, kBool,
      CompareIntegers(t, op, *MakeScalar(t, kInt, order), *MakeScalar(t, kInt, t.Int(0))));
}

Id BigBitLength(Tracer& t, const Value& integer) {
  return CallReader(t, SEAMJIT_NATIVE(BigIntegerBitLength), {IntegerObject(t, integer)}, {});
}

}  // namespace seamjit::exec::specialize
