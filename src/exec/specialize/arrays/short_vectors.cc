#include "exec/specialize/arrays/short_vectors.h"

#include <algorithm>

#include "exec/kernels/headroom.h"
#include "exec/specialize/arrays/elements.h"
#include "exec/specialize/arrays/loop_builder.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/numbers/float_ops.h"
#include "exec/specialize/numbers/integer_ops.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

// The operator that does to scalars what the step does to elements, or nothing.
std::string OperatorOf(const Value& step) {
  static const std::map<std::string, std::string> operators = {
      {"add", "+"}, {"subtract", "-"}, {"multiply", "*"}, {"square", "*"}, {"divide", "/"}};
  const auto found = operators.find(step.operation);
  return found != operators.end() && step.dtype() != kNpBool ? found->second : "";
}

bool IsWidening(const Value& step) {
  return step.operation == "positive" || (step.operation == "cast" && step.dtype() == kFloat64);
}

Ref ElementAt(Tracer& t, const Ref& given, int64_t index, std::map<int, Ref>& known) {
  const Ref value = Resolved(t, given);
  if (value->Is(Form::kScalar)) return value;
  if (value->Is(Form::kArray)) {
    return LoadElement(t, *value,
                       ElementAddress(t, *value, {t.Int(value->extents[0] == 1 ? 0 : index)}));
  }
  if (const auto found = known.find(value->serial); found != known.end()) return found->second;
  const Ref a = ElementAt(t, value->items.front(), index, known);
  const Ref b = value->items.size() == 1 ? a : ElementAt(t, value->items.back(), index, known);
  const Kind dtype = value->dtype();
  if (IsWidening(*value)) return known[value->serial] = CastScalar(t, a, dtype);
  const std::string op = OperatorOf(*value);
  const Id result =
      In(dtype, kIntegers)
          ? WrapInteger(t, t.Emit(*WrappingOpcode(op), {a->parts[kInteger], b->parts[kInteger]}),
                        dtype)
          : FloatBinary(t, op, a->parts[kReal], b->parts[kReal], {.numpy = true});
  return known[value->serial] = MakeScalar(t, dtype, result);
}

}  // namespace

bool HasScalarForm(const Tracer& t, const Ref& vector) {
  return vector->rank() == 1 &&
         std::ranges::all_of(Expression(t, {vector}).steps, [](const auto& step) {
           return IsWidening(*step.second) || !OperatorOf(*step.second).empty();
         });
}

bool IsShortVector(const Tracer& t, const Ref& vector) {
  return vector->extents[0] != kAnyExtent && HasScalarForm(t, vector);
}

Refs ShortElements(Tracer& t, const Ref& vector, int64_t count) {
  std::erase(t.state.unevaluated, vector);
  Refs elements;
  for (int64_t index = 0; index < count; ++index) {
    std::map<int, Ref> known;
    elements.push_back(ElementAt(t, vector, index, known));
  }
  return elements;
}

void StoreShortVector(Tracer& t, const Value& target, const Refs& elements) {
  for (int64_t i = 0; i < std::ssize(elements); ++i)
    StoreElement(t, target, ElementAddress(t, target, {t.Int(i)}), *elements[i]);
}

Ref SumShortVector(Tracer& t, const Ref& vector) {
  Id sum = t.Zero(MachineType(vector->dtype()));
  // NumPy adds so few terms in order too, but not those of a dot product. Squares cannot cancel.
  const bool may_be_reordered = vector->extents[0] > 2 && vector->operation == "multiply" &&
                                vector->items[0] != vector->items[1];
  for (const Ref& element : ShortElements(t, vector, vector->extents[0])) {
    if (may_be_reordered) {
      const Id term = element->parts[kReal];
      const Id scaled = t.Emit(Opcode::kFloatMul, {term, t.Float(kSumHeadroom, t.TypeOf(term))});
      ExpectFinite(t, scaled, term, term, {term});
    }
    sum = FloatBinary(t, "+", sum, element->parts[kReal], {.numpy = true});
  }
  return MakeScalar(t, vector->dtype(), sum);
}

}  // namespace seamjit::exec::specialize
