#include "ir/pretests.h"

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
Opcode Exact(Opcode code) { return Convert(code, &Forms::checked, &Forms::exact); }

}  // namespace

void Pretests::NoteHoisted(ValueId op) {
  const Op& hoisted = graph_.ops[op];
  if (Checked(hoisted.code) != hoisted.code ||
      std::ranges::any_of(hoisted.operands, [&](ValueId value) { return MayBePoison(value); })) {
    speculated_.insert(op);
  }
}

void Pretests::Follow(CountedLoop loop) {
  loop_ = std::move(loop);
  for (const Counter& counter : loop_.counters) shapes_[counter.param] = Shape::kAffine;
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
  if (combined != Shape::kUnknown) shapes_[op] = combined;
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
  const ValueId holds = preheader_.Add(
      Opcode::kIntAnd,
      {Copy(convex, first_copies_, site), Copy(convex, last.copies, site, last.number)});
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
  if (IsConvex(value) && (copy.code == Opcode::kUintLt || copy.code == Opcode::kUintLe)) {
    // Below a limit with its top bit set, the unsigned range has a gap. The signed one has none.
    const ValueId lower = preheader_.Add(Opcode::kIntLe, {preheader_.Integer(0), copy.operands[0]});
    const ValueId upper = preheader_.Add(
        copy.code == Opcode::kUintLt ? Opcode::kIntLt : Opcode::kIntLe, copy.operands);
    return preheader_.Add(Opcode::kIntAnd, {lower, upper});
  }
  copy.code = Checked(copy.code);
  copy.exit = {.site = site};
  return preheader_.Add(std::move(copy));
}

}  // namespace seamjit::ir
