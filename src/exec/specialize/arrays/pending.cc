#include "exec/specialize/arrays/pending.h"

#include <algorithm>

#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/loop_builder.h"
#include "exec/specialize/arrays/short_vectors.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalars.h"

namespace seamjit::exec::specialize {
namespace {

// One expression leaves room in its loop for outputs, and for its operands' own leaves.
constexpr size_t kMaxLeaves = 20;
constexpr size_t kMaxSteps = 70;
// A value that is still wanted afterwards is stored if it costs this much, and else computed again.
constexpr int kCostToStore = 4;

int LongAxes(const Builder& builder, const Ids& shape) {
  return static_cast<int>(
      std::ranges::count_if(shape, [&](Id extent) { return builder.KnownInt(extent) != 1; }));
}

// The pending arrays that the state holds, in the order of their making.
Refs HeldPending(const Tracer& t) {
  std::map<int, Ref> held;
  const auto add = [&](const Ref& value) {
    if (value->Is(Form::kPending) && Resolved(t, value) == value) held[value->serial] = value;
  };
  t.ForEachHeld(add);
  for (const Ref& operand : t.state.operands) Walk(operand, add);
  Refs values;
  for (const auto& entry : held) values.push_back(entry.second);
  return values;
}

// Adds an output for a pending array, in memory of its own.
struct Outputs {
  void Add(Tracer& t, LoopBuilder& loop, const Ref& pending) {
    Ref array =
        NewArray(t, pending->dtype(), pending->shape(), pending->paces, false, pending->site);
    loop.Store(*array, pending);
    made.emplace_back(pending, std::move(array));
  }
  void Finish(Tracer& t) const {
    for (const auto& [pending, array] : made) {
      t.state.evaluated[pending->serial] = array;
      t.Replace(pending, array);
    }
  }
  std::vector<std::pair<Ref, Ref>> made;
};

// Also stores the costly steps of the loop that variables still hold.
void KeepCostlySteps(Tracer& t, LoopBuilder& loop, Outputs& outputs, const Ref& root) {
  const Expression whole(t, {root});
  std::set<int> named;
  t.ForEachHeld([&](const Ref& value) {
    if (value->Is(Form::kPending)) named.insert(value->serial);
  });
  for (const auto& [serial, step] : whole.steps) {
    const bool is_output = std::ranges::any_of(
        outputs.made, [serial = serial](const auto& made) { return made.first->serial == serial; });
    if (named.contains(serial) && !is_output && loop.HasRoomFor(step) &&
        Expression(t, {step}).Cost() >= kCostToStore) {
      outputs.Add(t, loop, step);
    }
  }
}

bool RunsWith(const Tracer& t, const Refs& group, const Ref& other) {
  if (other->paces != group[0]->paces) return false;
  if (other->shape() == group[0]->shape()) return true;
  const Expression together(t, group);
  return std::ranges::any_of(Expression(t, {other}).steps,
                             [&](const auto& step) { return together.steps.contains(step.first); });
}

}  // namespace

Ref Resolved(const Tracer& t, const Ref& value) {
  if (!value->Is(Form::kPending)) return value;
  const auto found = t.state.evaluated.find(value->serial);
  return found != t.state.evaluated.end() ? found->second : value;
}

Ref ReadyForShape(Tracer& t, const Ref& operand, const Ids& shape) {
  const bool is_broadcast =
      operand->IsArray() && LongAxes(t, operand->shape()) < LongAxes(t, shape);
  return is_broadcast ? Evaluate(t, operand) : Resolved(t, operand);
}

Ref MakePending(Tracer& t, const std::string& operation, Kind dtype, const Ids& shape,
                const std::vector<int>& paces, Refs operands) {
  for (Ref& operand : operands) operand = ReadyForShape(t, operand, shape);
  for (Ref& operand : operands) {
    const Expression whole(t, operands);
    if (whole.leaves.size() <= kMaxLeaves && whole.steps.size() < kMaxSteps) break;
    operand = Evaluate(t, operand);
  }
  Value pending{{.form = Form::kPending, .kinds = Only(dtype), .paces = paces},
                {kNone, kNone, kNone},
                std::move(operands)};
  for (const Id extent : shape) {
    pending.parts.push_back(extent);
    pending.extents.push_back(FixedExtent(t, extent));
  }
  pending.parts.resize(pending.parts.size() + shape.size(), kNone);
  pending.operation = operation;
  pending.serial = ++t.pending_count;
  pending.site = t.site;
  for (const Ref& operand : pending.items) std::erase(t.state.unevaluated, operand);
  t.spec.has_numeric_work = true;
  return t.state.unevaluated.emplace_back(Make(std::move(pending)));
}

Ref WarnsUnderAnotherName(Tracer& t, const Ref& value) {
  t.sites_with_other_names.insert(t.site);
  return value;
}

Ref Evaluate(Tracer& t, const Ref& array) {
  const Ref pending = Resolved(t, array);
  if (!pending->Is(Form::kPending)) return pending;
  std::erase(t.state.unevaluated, pending);
  Outputs outputs;
  if (IsShortVector(t, pending)) {
    outputs.made.emplace_back(pending, NewArray(t, pending->dtype(), pending->shape(),
                                                pending->paces, false, pending->site));
    StoreShortVector(t, *outputs.made[0].second, ShortElements(t, pending, pending->extents[0]));
  } else {
    LoopBuilder loop(t, pending->shape(), pending->paces);
    outputs.Add(t, loop, pending);
    KeepCostlySteps(t, loop, outputs, pending);
    loop.Run();
  }
  outputs.Finish(t);
  return outputs.made[0].second;
}

void EvaluatePendingArrays(Tracer& t) {
  for (const Ref& held : HeldPending(t)) {
    if (IsShortVector(t, held)) Evaluate(t, held);
  }
  const Refs held = HeldPending(t);
  Refs wanted = held;
  for (const Ref& unused : std::exchange(t.state.unevaluated, {})) {
    if (std::ranges::count(held, unused) != 0) continue;
    if (IsShortVector(t, unused)) {
      ShortElements(t, unused, unused->extents[0]);
    } else {
      wanted.push_back(unused);
    }
  }
  std::vector<LoopBuilder> loops;
  Outputs outputs;
  while (!wanted.empty()) {
    LoopBuilder& loop = loops.emplace_back(t, wanted[0]->shape(), wanted[0]->paces);
    Refs group;
    for (const Ref& pending : std::exchange(wanted, {})) {
      if (!group.empty() && (!RunsWith(t, group, pending) || !loop.HasRoomFor(pending))) {
        wanted.push_back(pending);
        continue;
      }
      group.push_back(pending);
      std::ranges::count(held, pending) != 0 ? outputs.Add(t, loop, pending) : loop.Check(pending);
    }
  }
  LoopBuilder::RunTogether(loops);
  outputs.Finish(t);
}

Ref Reduce(Tracer& t, const std::string& reduction, const Ref& array, unsigned axes,
           bool keep_axes) {
  const Ref operand = Resolved(t, array);
  const Kind dtype = operand->dtype();
  const auto is_reduced = [&](int axis) { return ((axes >> axis) & 1U) != 0; };
  const auto order = ResultPaces({operand}, operand->rank());
  Ids shape;
  std::vector<int> paces;
  for (int axis = 0; axis < operand->rank(); ++axis) {
    if (is_reduced(axis) && reduction != "add" && reduction != "multiply")
      t.Guard(t.IsNonZero(operand->extent(axis)), Reason::kShape);
    if (is_reduced(axis) && !keep_axes) continue;
    shape.push_back(is_reduced(axis) ? t.Int(1) : operand->extent(axis));
    paces.push_back(order ? (*order)[axis] : 1);
  }
  if (!order && shape.size() > 1) throw NoNativeForm();
  if (shape.empty() && reduction == "add" && In(dtype, kFloats) && IsShortVector(t, operand))
    return SumShortVector(t, operand);
  std::erase(t.state.unevaluated, operand);
  const Ref result = shape.empty() ? nullptr : NewArray(t, dtype, shape, paces, false);
  Ids strides;
  for (int axis = 0, kept = 0; axis < operand->rank(); ++axis) {
    strides.push_back(is_reduced(axis) ? t.Int(0) : result->stride(kept));
    kept += is_reduced(axis) && !keep_axes ? 0 : 1;
  }
  LoopBuilder loop(t, operand->shape(), order.value_or(std::vector<int>(operand->rank(), 1)));
  loop.Reduce(reduction, result.get(), strides, operand);
  Outputs outputs;
  KeepCostlySteps(t, loop, outputs, operand);
  loop.Run();
  outputs.Finish(t);
  if (result) return result;
  int word = 0;
  const Ref total = t.ReadWords(ScalarType(Only(dtype)), word);
  return In(dtype, kIntegers) ? MakeScalar(t, dtype, WrapInteger(t, total->parts[kInteger], dtype))
                              : total;
}

void Compute(Tracer& t, const Value& target, const Ref& source, bool is_visible) {
  std::erase(t.state.unevaluated, source);
  const std::vector<int> paces = PacesOf(target);
  LoopBuilder loop(t, target.shape(), paces.empty() ? source->paces : paces);
  loop.Store(target, source);
  loop.Run(is_visible);
}

Ref RunUfuncLoop(Tracer& t, PyUFuncObject* ufunc, int index, Kind dtype, Refs operands) {
  const Ids shape = Broadcast(t, operands);
  const auto paces = ResultPaces(operands, static_cast<int>(shape.size()));
  if (!paces) return nullptr;
  for (Ref& operand : operands)
    operand = operand->IsArray() ? Evaluate(t, operand) : ArrayOfOne(t, *operand);
  Ref result = NewArray(t, dtype, shape, *paces, false);
  LoopBuilder(t, shape, *paces).RunUfunc(ufunc, index, *result, operands);
  return result;
}

}  // namespace seamjit::exec::specialize
