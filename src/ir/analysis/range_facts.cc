#include "ir/analysis/range_facts.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <string>

namespace seamjit::ir {
namespace {

constexpr size_t kCeilingsSearched = 4;

Interval RangeOfElement(const std::string& element) {
  for (const int bits : {8, 16, 32}) {
    const int64_t count = int64_t{1} << bits;
    if (element == "u" + std::to_string(bits)) return {0, count - 1};
    if (element == "i" + std::to_string(bits)) return {-count / 2, (count / 2) - 1};
  }
  return {};
}

bool AddsExactly(Opcode code) {
  return code == Opcode::kIntAddExact || code == Opcode::kIntAddChecked;
}

bool SubtractsExactly(Opcode code) {
  return code == Opcode::kIntSubExact || code == Opcode::kIntSubChecked;
}

}  // namespace

RangeFacts::RangeFacts(const Graph& graph)
    : graph_(graph), ranges_(graph.ops.size()), ceilings_(graph.ops.size()) {}

Interval RangeFacts::UnwrappedRangeOf(const Op& op) const {
  const Interval a = RangeOf(op.operands[0]);
  const Interval b = RangeOf(op.operands[1]);
  if (op.code == Opcode::kIntAdd || AddsExactly(op.code)) return a + b;
  if (op.code != Opcode::kIntSub && !SubtractsExactly(op.code)) return a * b;
  Interval difference = a - b;
  if (difference.low < 0 && Precedes(op.operands[1], op.operands[0], 0)) difference.low = 0;
  return difference;
}

std::optional<bool> RangeFacts::TruthOf(ValueId condition) const {
  const Interval range = RangeOf(condition);
  if (range.low == range.high) return range.low != 0;
  return Compare(graph_.ops[condition]);
}

ValueId RangeFacts::EqualOperand(const Op& op) const {
  if (op.code == Opcode::kSelect) {
    const std::optional<bool> truth = TruthOf(op.operands[0]);
    return truth ? op.operands[*truth ? 1 : 2] : kNone;
  }
  if (op.type != Type::kI64 || (op.code != Opcode::kIntAnd && op.code != Opcode::kIntShr))
    return kNone;
  // The two ways in which an integer is wrapped to a narrow type.
  const int64_t constant = graph_.IntegerOf(op.operands[1]).value_or(-1);
  if (constant < 0) return kNone;
  if (op.code == Opcode::kIntAnd) {
    const bool keeps_low_bits = std::has_single_bit(static_cast<uint64_t>(constant) + 1);
    return keeps_low_bits && RangeOf(op.operands[0]).IsWithin({0, constant}) ? op.operands[0]
                                                                             : kNone;
  }
  const Op& left = graph_.ops[op.operands[0]];
  if (constant > 63 || left.code != Opcode::kIntShl ||
      graph_.IntegerOf(left.operands[1]) != constant) {
    return kNone;
  }
  const Interval kept = {INT64_MIN >> constant, INT64_MAX >> constant};
  return RangeOf(left.operands[0]).IsWithin(kept) ? left.operands[0] : kNone;
}

void RangeFacts::Define(ValueId id) {
  const Op& op = graph_.ops[id];
  if (op.type != Type::kI64 && op.type != Type::kBool) return;
  Interval range;
  if (op.code == Opcode::kConst) {
    range = Interval::Just(op.number);
  } else if (const ValueId same = EqualOperand(op); same != kNone) {
    range = RangeOf(same);
  } else if (op.code == Opcode::kSelect) {
    range = RangeOfChoice(op);
  } else if (op.type == Type::kI64) {
    range = RangeOfInteger(op);
  } else {
    const std::optional<bool> truth = Compare(op);
    range = truth ? Interval::Just(*truth ? 1 : 0) : Interval::Truth();
  }
  // Only code that never runs has an empty range.
  ranges_[id] = range.IsEmpty() ? Interval{} : range;

  const bool is_remainder = op.code == Opcode::kIntRem || op.code == Opcode::kUintRem;
  if (is_remainder && op.type == Type::kI64 && RangeOf(op.operands[1]).low > 0) {
    AssumeOrder(id, op.operands[1], 1);
  }
}

void RangeFacts::ForgetSince(size_t mark) {
  if (contradicted_at_ >= mark) contradicted_at_ = SIZE_MAX;
  for (; changes_.size() > mark; changes_.pop_back()) {
    const Change& change = changes_.back();
    ranges_[change.value] = change.range;
    ceilings_[change.value].resize(change.ceilings);
  }
}

RangeFacts::Shifted RangeFacts::Split(ValueId value) const {
  Shifted split = {value, 0};
  for (int depth = 0; depth <= kMaxDepth; ++depth) {
    const Op& op = graph_.ops[split.base];
    const std::vector<ValueId>& in = op.operands;
    if (op.code == Opcode::kSelect && RangeOf(in[0]).low == RangeOf(in[0]).high) {
      split.base = in[RangeOf(in[0]).low != 0 ? 1 : 2];
    } else if (op.code == Opcode::kSelect) {
      // A maximum that is known to be above one of its operands is the other.
      const auto is_ruled_out = [&](ValueId arm) {
        return graph_.IntegerOf(arm) && Overlap(RangeOf(arm), RangeOf(split.base)).IsEmpty();
      };
      if (!is_ruled_out(in[1]) && !is_ruled_out(in[2])) break;
      split.base = in[is_ruled_out(in[1]) ? 2 : 1];
    } else if ((AddsExactly(op.code) || SubtractsExactly(op.code)) && graph_.IntegerOf(in[1])) {
      const __int128_t term = graph_.ops[in[1]].number;
      split = {in[0], split.offset + (AddsExactly(op.code) ? term : -term)};
    } else if (AddsExactly(op.code) && graph_.IntegerOf(in[0])) {
      split = {in[1], split.offset + graph_.ops[in[0]].number};
    } else {
      break;
    }
  }
  return split;
}

bool RangeFacts::IsAtMost(Shifted small, Shifted large, int depth) const {
  if (small.base == large.base) return small.offset <= large.offset;
  if (RangeOf(small.base).high + small.offset <= RangeOf(large.base).low + large.offset)
    return true;
  if (depth == 0) return false;
  const std::vector<Shifted>& known = ceilings_[small.base];
  const auto latest = known.rbegin();
  return std::any_of(
      latest, latest + static_cast<ptrdiff_t>(std::min(known.size(), kCeilingsSearched)),
      [&](const Shifted& ceiling) {
        return IsAtMost({ceiling.base, ceiling.offset + small.offset}, large, depth - 1);
      });
}

bool RangeFacts::Precedes(ValueId a, ValueId b, int gap) const {
  if (RangeOf(a).high + gap <= RangeOf(b).low) return true;
  Shifted small = Split(a);
  small.offset += gap;
  return IsAtMost(small, Split(b), kMaxDepth);
}

std::optional<bool> RangeFacts::Compare(const Op& test) const {
  if (test.operands.size() != 2) return std::nullopt;
  const ValueId a = test.operands[0];
  const ValueId b = test.operands[1];
  const auto decide = [](bool holds, bool fails) {
    return holds || fails ? std::optional(holds) : std::nullopt;
  };
  if (graph_.ops[a].type == Type::kBool) {
    const Interval sum = RangeOf(a) + RangeOf(b);
    if (test.code == Opcode::kIntAnd) return decide(sum.low == 2, sum.high < 2);
    if (test.code == Opcode::kIntOr) return decide(sum.low > 0, sum.high == 0);
    if (test.code == Opcode::kIntXor && sum.low == sum.high) return sum.low == 1;
  }
  if (graph_.ops[a].type != Type::kI64) return std::nullopt;
  switch (test.code) {
    case Opcode::kUintLt:
    case Opcode::kUintLe:
      // Below a greater signed value, a natural number is below it unsigned too.
      if (RangeOf(a).low < 0) return std::nullopt;
      return decide(Precedes(a, b, test.code == Opcode::kUintLt ? 1 : 0), false);
    case Opcode::kIntLt:
      return decide(Precedes(a, b, 1), Precedes(b, a, 0));
    case Opcode::kIntLe:
      return decide(Precedes(a, b, 0), Precedes(b, a, 1));
    case Opcode::kIntEq:
    case Opcode::kIntNe: {
      const bool is_same =
          EqualOperand(graph_.ops[b]) == a || (Precedes(a, b, 0) && Precedes(b, a, 0));
      const bool differs = Precedes(a, b, 1) || Precedes(b, a, 1);
      return test.code == Opcode::kIntEq ? decide(is_same, differs) : decide(differs, is_same);
    }
    default:
      return std::nullopt;
  }
}

Interval RangeFacts::RangeOfInteger(const Op& op) const {
  switch (op.code) {
    case Opcode::kWord:
    case Opcode::kInput:
      return op.text == kExtent ? Interval::Natural() : Interval{};
    case Opcode::kArrayLoad:
    case Opcode::kHeapLoad:
      return RangeOfElement(op.text);
    case Opcode::kUintResize:
      return graph_.ops[op.operands[0]].type == Type::kBool ? Interval::Truth() : Interval{};
    case Opcode::kIntAdd:
    case Opcode::kIntSub:
    case Opcode::kIntMul: {
      const Interval range = UnwrappedRangeOf(op);
      return range.Fits() ? range : Interval{};
    }
    case Opcode::kIntAddChecked:
    case Opcode::kIntSubChecked:
    case Opcode::kIntMulChecked:
    case Opcode::kIntAddExact:
    case Opcode::kIntSubExact:
    case Opcode::kIntMulExact:
      return Overlap(UnwrappedRangeOf(op), {});
    default:
      return op.operands.size() == 2 ? RangeOfBits(op) : Interval{};
  }
}

Interval RangeFacts::RangeOfBits(const Op& op) const {
  const Interval a = RangeOf(op.operands[0]);
  const Interval b = RangeOf(op.operands[1]);
  const bool is_count = b.low == b.high && b.IsWithin({0, 63});
  switch (op.code) {
    case Opcode::kIntAnd:
      if (a.low < 0 && b.low < 0) return {};
      return {0, std::min(a.low < 0 ? b.high : a.high, b.low < 0 ? a.high : b.high)};
    case Opcode::kIntOr:
    case Opcode::kIntXor: {
      if (a.low < 0 || b.low < 0) return {};
      const auto bits = std::bit_width(static_cast<uint64_t>(a.high | b.high));
      return {0, (__int128_t{1} << bits) - 1};
    }
    case Opcode::kIntShl: {
      if (!is_count) return {};
      const Interval product = a * Interval::Just(__int128_t{1} << b.low);
      return product.Fits() ? product : Interval{};
    }
    case Opcode::kUintShr:
      if (a.low < 0) return is_count && b.low > 0 ? Interval{0, UINT64_MAX >> b.low} : Interval{};
      [[fallthrough]];
    case Opcode::kIntShr:
      return is_count ? Interval{a.low >> b.low, a.high >> b.low} : Hull(a, Interval::Just(0));
    case Opcode::kUintDiv:
      if (a.low < 0) return {};
      [[fallthrough]];
    case Opcode::kIntDiv:
      return b.low > 0 ? Hull({a.low / b.low, a.high / b.low}, Interval::Just(0)) : Interval{};
    case Opcode::kIntRem:
      return b.low > 0 ? Interval{a.low < 0 ? 1 - b.high : 0, b.high - 1} : Interval{};
    case Opcode::kUintRem:
      return b.low > 0 ? Interval{0, b.high - 1} : Interval{};
    default:
      return {};
  }
}

Interval RangeFacts::RangeOfChoice(const Op& select) {
  const auto range_where = [&](bool holds) {
    const size_t mark = Mark();
    Assume(select.operands[0], holds);
    const Interval range = RangeOf(select.operands[holds ? 1 : 2]);
    ForgetSince(mark);
    return range;
  };
  const Interval first = range_where(true);
  return Hull(first, range_where(false));
}

void RangeFacts::Assume(ValueId condition, bool holds, int depth) {
  Narrow(condition, Interval::Just(holds ? 1 : 0));
  const Op& test = graph_.ops[condition];
  if (test.operands.size() != 2 || depth < 0) return;
  const ValueId a = test.operands[0];
  const ValueId b = test.operands[1];
  if (graph_.ops[a].type == Type::kBool) {
    if (test.code == (holds ? Opcode::kIntAnd : Opcode::kIntOr)) {
      Assume(a, holds, depth - 1);
      Assume(b, holds, depth - 1);
    } else if (test.code == Opcode::kIntXor && graph_.IntegerOf(b) == 1) {
      Assume(a, !holds, depth - 1);
    }
  }
  if (graph_.ops[a].type != Type::kI64) return;
  const int gap = test.code == Opcode::kIntLt || test.code == Opcode::kUintLt ? 1 : 0;
  if (test.code == Opcode::kIntLt || test.code == Opcode::kIntLe) {
    AssumeOrder(holds ? a : b, holds ? b : a, holds ? gap : 1 - gap);
  } else if (test.code == Opcode::kUintLt || test.code == Opcode::kUintLe) {
    if (!holds || RangeOf(b).low < 0) return;
    AssumeOrder(a, b, gap);
    Narrow(a, Interval::Natural());
  } else if (test.code == (holds ? Opcode::kIntEq : Opcode::kIntNe)) {
    AssumeOrder(a, b, 0);
    AssumeOrder(b, a, 0);
  } else if (test.code == Opcode::kIntEq || test.code == Opcode::kIntNe) {
    AssumeDifferent(a, b);
    AssumeDifferent(b, a);
  }
}

void RangeFacts::AssumeOrder(ValueId a, ValueId b, int gap) {
  Narrow(a, {INT64_MIN, RangeOf(b).high - gap});
  Narrow(b, {RangeOf(a).low + gap, INT64_MAX});
  if (graph_.IntegerOf(a) || graph_.IntegerOf(b)) return;
  const Shifted small = Split(a);
  const Shifted large = Split(b);
  Remember(small.base);
  ceilings_[small.base].push_back({large.base, large.offset - small.offset - gap});
}

void RangeFacts::AssumeDifferent(ValueId value, ValueId other) {
  const Interval range = RangeOf(value);
  if (RangeOf(other) == Interval::Just(range.low)) Narrow(value, {range.low + 1, range.high});
  if (RangeOf(other) == Interval::Just(range.high)) Narrow(value, {range.low, range.high - 1});
}

void RangeFacts::Narrow(ValueId value, Interval range) {
  const auto narrow = [&](ValueId id, const Interval& to) {
    const Interval narrower = Overlap(ranges_[id], to);
    if (narrower == ranges_[id]) return;
    if (narrower.IsEmpty()) contradicted_at_ = std::min(contradicted_at_, Mark());
    Remember(id);
    if (!narrower.IsEmpty()) ranges_[id] = narrower;
  };
  narrow(value, range);
  if (graph_.ops[value].type != Type::kI64) return;
  const Shifted split = Split(value);
  narrow(split.base, RangeOf(value) - Interval::Just(split.offset));
}

void RangeFacts::Remember(ValueId value) {
  changes_.push_back({value, ranges_[value], ceilings_[value].size()});
}

}  // namespace seamjit::ir
