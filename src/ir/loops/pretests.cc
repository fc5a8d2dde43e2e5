#include "ir/loops/pretests.h"

#include <algorithm>
#include <array>
#include <utility>

namespace seamjit::ir {
namespace {

struct Forms {
  Opcode exact;
  Opcode checked;
};

constexpr auto kForms = std::to_array<Forms>({
    {Opcode::kIntAddExact, Opcode::kIntAddChecked},
    {Opcode::kIntSubExact, Opcode::kIntSubChecked},
    {Opcode::kIntMulExact, Opcode::kIntMulChecked},
});

// The other form of an exact or a checked op. Any other op has just the one.
Opcode Convert(Opcode code, Opcode Forms::* from, Opcode Forms::* to) {
  const auto* forms = std::ranges::find(kForms, code, from);
  return forms == kForms.end() ? code : forms->*to;
}

Opcode Checked(Opcode code) { return Convert(code, &Forms::exact, &Forms::checked); }

}  // namespace

Opcode Exact(Opcode code) { return Convert(code, &Forms::checked, &Forms::exact); }

void Pretests::NoteHoisted(ValueId op) {
  const Op& hoisted = graph_.ops[op];
  if (Checked(hoisted.code) != hoisted.code ||
      std::ranges::any_of(hoisted.operands, [&](ValueId value) { return MayBePoison(value); })) {
    speculated_.insert(op);
  }
}

void Pretests::Follow(CountedLoop loop) {
  loop_ = std::move(loop);
  for (const Counter& counter : loop_.counters) {
    shapes_[counter.param] = Shape::kAffine;
    trends_[counter.param] = {.may_rise = true};
  }
}

Pretests::Shape Pretests::ShapeOf(ValueId value) const {
  const auto found = shapes_.find(value);
  return found == shapes_.end() ? Shape::kUnknown : found->second;
}

void Pretests::NoteVarying(ValueId op, const std::vector<bool>& is_invariant) {
  const Op& varying = graph_.ops[op];
  if (varying.operands.size() != 2) return;
  const auto shape = [&](size_t i) {
    return is_invariant[i] ? Shape::kInvariant : ShapeOf(varying.operands[i]);
  };
  const Shape combined = Combine(varying, shape(0), shape(1));
  if (combined == Shape::kUnknown) return;
  shapes_[op] = combined;
  trends_[op] = TrendFrom(varying);
}

Pretests::Trend Pretests::TrendOf(ValueId value) const {
  const auto found = trends_.find(value);
  return found == trends_.end() ? Trend{} : found->second;
}

// That of a comparison is that of its left side less its right.
Pretests::Trend Pretests::TrendFrom(const Op& op) const {
  const Trend left = TrendOf(op.operands[0]);
  const Trend right = TrendOf(op.operands[1]);
  const Trend sum = {left.may_rise || right.may_rise, left.may_fall || right.may_fall};
  if (Exact(op.code) == Opcode::kIntAddExact) return sum;
  if (Exact(op.code) != Opcode::kIntMulExact) {
    return {left.may_rise || right.may_fall, left.may_fall || right.may_rise};
  }
  const std::optional<int64_t> factor =
      graph_.IntegerOf(op.operands[IsAffine(op.operands[0]) ? 1 : 0]);
  if (!factor) return {true, true};
  return *factor >= 0 ? sum : Trend{sum.may_fall, sum.may_rise};
}

ValueId Pretests::HoldsThroughout(ValueId convex, LastPass& last, int32_t site) {
  if (!IsConvex(convex)) return Copy(convex, first_copies_, site);
  const Opcode code = graph_.ops[convex].code;
  const ValueId left = graph_.ops[convex].operands[0];
  const ValueId right = graph_.ops[convex].operands[1];
  if (code == Opcode::kIntAnd || code == Opcode::kIntOr) {
    return preheader_.Add(code,
                          {HoldsThroughout(left, last, site), HoldsThroughout(right, last, site)});
  }
  ValueId all = kNone;
  const auto require = [&](Opcode order, ValueId small, ValueId large, bool at_last) {
    const auto copy = [&](ValueId value) {
      return at_last ? Copy(value, last.copies, site, last.number)
                     : Copy(value, first_copies_, site);
    };
    const ValueId holds = preheader_.Add(order, {copy(small), copy(large)});
    all = all == kNone ? holds : preheader_.Add(Opcode::kIntAnd, {all, holds});
  };
  const Trend trend = TrendOf(convex);
  if (code == Opcode::kUintLt || code == Opcode::kUintLe) {
    // Below a limit with its top bit set, the unsigned range has a gap. The signed one has none.
    const ValueId zero = preheader_.Integer(0);
    if (trend.may_rise) require(Opcode::kIntLe, zero, left, false);
    if (trend.may_fall) require(Opcode::kIntLe, zero, left, true);
  }
  const Opcode order =
      code == Opcode::kIntLt || code == Opcode::kUintLt ? Opcode::kIntLt : Opcode::kIntLe;
  if (trend.may_fall) require(order, left, right, false);
  if (trend.may_rise) require(order, left, right, true);
  return all;
}

Pretests::Shape Pretests::Combine(const Op& op, Shape left, Shape right) {
  const auto when = [](bool holds, Shape shape) { return holds ? shape : Shape::kUnknown; };
  const auto [simpler, other] = std::minmax(left, right);
  if (simpler == Shape::kUnknown) return Shape::kUnknown;
  const bool has_invariant = simpler == Shape::kInvariant;
  switch (Exact(op.code)) {
    case Opcode::kIntAddExact:
    case Opcode::kIntSubExact:
      return when(other == Shape::kAffine, Shape::kAffine);
    case Opcode::kIntMulExact:
      return when(other == Shape::kAffine && has_invariant, Shape::kAffine);
    case Opcode::kIntLt:
    case Opcode::kIntLe:
      return when(other == Shape::kAffine, Shape::kConvex);
    case Opcode::kUintLt:
    case Opcode::kUintLe:
      return when(left == Shape::kAffine && right == Shape::kInvariant, Shape::kConvex);
    case Opcode::kIntAnd:
      return when(other >= Shape::kConvex, has_invariant ? Shape::kConvexInPart : other);
    case Opcode::kIntOr:
      return when(other >= Shape::kConvex && has_invariant, other);
    default:
      return Shape::kUnknown;
  }
}

ValueId Pretests::RequireOnEveryPass(ValueId convex, size_t tests, int32_t site) {
  LastPass& last = LastPassOf(tests, site);
  const ValueId holds = HoldsThroughout(convex, last, site);
  return preheader_.Add(Opcode::kGuard, {preheader_.Add(Opcode::kIntOr, {last.is_empty, holds})},
                        site);
}

void Pretests::RequireNoOverflow(ValueId affine, size_t tests) {
  const int32_t site = graph_.ops[affine].exit.site;
  LastPass& last = LastPassOf(tests, site);
  Copy(affine, first_copies_, site);
  Copy(affine, last.copies, site, last.number);
  Op& op = graph_.ops[affine];
  op.code = Exact(op.code);
  op.exit = {};
}

Pretests::LastPass& Pretests::LastPassOf(size_t tests, int32_t site) {
  LastPass& last = last_passes_[tests];
  if (last.number != kNone) return last;
  std::vector<CountedTest> passed(loop_.tests.begin(),
                                  loop_.tests.begin() + static_cast<ptrdiff_t>(tests));
  for (CountedTest& test : passed) test.bound = Defined(test.bound, site);
  const ValueId trips = preheader_.Trips(passed, site);
  const ValueId zero = preheader_.Integer(0);
  last.is_empty = preheader_.Add(Opcode::kIntLe, {trips, zero});
  const ValueId previous = preheader_.Add(Opcode::kIntSub, {trips, preheader_.Integer(1)});
  last.number = preheader_.Add(Opcode::kSelect, {last.is_empty, zero, previous});
  return last;
}

ValueId Pretests::Copy(ValueId root, Copies& copies, int32_t site, ValueId pass) {
  const auto lacks_copy = [&](ValueId value) {
    return (MayBePoison(value) || shapes_.contains(value)) && !copies.contains(value);
  };
  if (!lacks_copy(root)) return copies.contains(root) ? copies[root] : root;
  for (std::vector<ValueId> stack = {root}; !stack.empty();) {
    const std::vector<ValueId>& operands = graph_.ops[stack.back()].operands;
    if (const auto next = std::ranges::find_if(operands, lacks_copy); next != operands.end()) {
      stack.push_back(*next);
      continue;
    }
    const ValueId copy = CopyOne(stack.back(), copies, site, pass);
    copies[stack.back()] = copy;
    stack.pop_back();
  }
  return copies[root];
}

ValueId Pretests::CopyOne(ValueId value, const Copies& copies, int32_t site, ValueId pass) {
  const auto counter = std::ranges::find(loop_.counters, value, &Counter::param);
  if (counter != loop_.counters.end()) {
    if (pass == kNone) return counter->first;
    if (graph_.IntegerOf(counter->first) == 0) return pass;
    return preheader_.Add(Opcode::kIntAddChecked, {counter->first, pass}, site);
  }

  Op copy = graph_.ops[value];
  for (ValueId& operand : copy.operands) {
    if (const auto found = copies.find(operand); found != copies.end()) operand = found->second;
  }
  copy.code = Checked(copy.code);
  copy.exit = {.site = site};
  return preheader_.Add(std::move(copy));
}

}  // namespace seamjit::ir
