#include "exec/specialize/numbers/norms.h"

#include "exec/codegen/machine_code.h"
#include "exec/specialize/numbers/math_functions.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

// CPython works to about 100 bits and rounds once. So does this, and it exits where the two could
// round differently, or where a square could leave the range of a double.
Ref EuclideanNorm(Tracer& t, const Ids& coordinates) {
  const auto add = [&](Id a, Id b) { return t.Emit(Opcode::kFloatAdd, {a, b}); };
  const auto subtract = [&](Id a, Id b) { return t.Emit(Opcode::kFloatSub, {a, b}); };
  const auto less = [&](Id a, Id b) { return t.Emit(Opcode::kFloatLt, {a, b}); };
  const auto negated = [&](Id a) { return t.Emit(Opcode::kFloatNeg, {a}); };
  const auto fma = [&](Id a, Id b, Id c) { return t.Intrinsic("fma", {a, b, c}); };
  Id sum = kNone;
  Id error = kNone;
  for (const Id x : coordinates) {
    const Id square = t.Emit(Opcode::kFloatMul, {x, x});
    const Id lost = fma(x, x, negated(square));
    if (sum == kNone) {
      sum = square;
      error = lost;
      continue;
    }
    const Id total = add(sum, square);
    const Id added = subtract(total, sum);
    error =
        add(add(error, lost), add(subtract(sum, subtract(total, added)), subtract(square, added)));
    sum = total;
  }
  const Id root = t.Intrinsic("sqrt", {sum});
  const Id twice_correction =
      t.Emit(Opcode::kFloatDiv, {add(fma(negated(root), root, sum), error), root});
  const Id norm = fma(twice_correction, t.Float(0.5 + 0x1p-32), root);
  const Id is_clear =
      t.And(t.Emit(Opcode::kFloatEq, {norm, fma(twice_correction, t.Float(0.5 - 0x1p-32), root)}),
            less(t.Float(1e-250), sum));
  const auto all_are_zero = [&] {
    Id size = t.Float(0);
    for (const Id x : coordinates) size = add(size, t.Intrinsic("fabs", {x}));
    return Ids{size, t.Emit(Opcode::kFloatEq, {size, t.Float(0)})};
  };
  const Ids outcome =
      t.If(is_clear, [&] { return Ids{norm, t.Bool(true)}; }, all_are_zero, Builder::Rare::kSecond);
  t.Guard(outcome[1], Reason::kDomain);
  t.spec.has_numeric_work = true;
  return MakeScalar(t, kFloat, outcome[0]);
}

bool AreCoordinates(const Refs& values) {
  const auto is_real = [](const Ref& value) {
    return value->IsScalar((kIntegers & ~Only(kNpBool) & ~Only(kWideInt)) | kFloats);
  };
  return HostHasFma() && !values.empty() && std::ranges::all_of(values, is_real);
}

Ref Hypot(Tracer& t, const Arguments& arguments) {
  if (!arguments.keywords.empty() || !AreCoordinates(arguments.values) || t.Failed(Reason::kDomain))
    return CallOtherMathFunction(t, arguments);
  Ids coordinates;
  for (const Ref& value : arguments.values) coordinates.push_back(ToReal(t, *value, Type::kF64));
  return EuclideanNorm(t, coordinates);
}

Ref Dist(Tracer& t, const Arguments& arguments) {
  const auto is_point = [&](const Ref& point) {
    return point->Is(Form::kTuple) && AreCoordinates(point->items) &&
           point->items.size() == arguments.values[0]->items.size();
  };
  if (!arguments.ArePositional(2, 2) || !std::ranges::all_of(arguments.values, is_point))
    return nullptr;
  Ids differences;
  for (size_t i = 0; i < arguments.values[0]->items.size(); ++i) {
    const auto of = [&](size_t point) {
      return ToReal(t, *arguments.values[point]->items[i], Type::kF64);
    };
    differences.push_back(t.Emit(Opcode::kFloatSub, {of(0), of(1)}));
  }
  return EuclideanNorm(t, differences);
}

}  // namespace

void AddNorms(LoweringTable& table) {
  table["math.hypot"] = Hypot;
  table["math.dist"] = Dist;
}

}  // namespace seamjit::exec::specialize
