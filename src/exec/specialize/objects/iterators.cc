#include "exec/specialize/objects/iterators.h"

#include "exec/specialize/arrays/array_access.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/queue_ops.h"
#include "exec/specialize/objects/sequences.h"
#include "exec/specialize/objects/strings.h"
#include "exec/specialize/objects/table_iterators.h"

namespace seamjit::exec::specialize {
namespace {

Id WithinRangeLimit(Tracer& t, const Ref& value) {
  const Id index = ToIndex(t, value, true);
  if (index == kNone) return kNone;
  if (!value->IsScalar(kIntegers & ~(kPythonInts | Only(kInt64) | Only(kUint64)))) {
    t.Guard(t.And(t.Lt(t.Int(-kRangeLimit), index), t.Lt(index, t.Int(kRangeLimit))),
            Reason::kDomain);
  }
  return index;
}

Ref RangeIterator(Tracer& t, Id count, Id first, Id step) {
  return Make({{.form = Form::kRangeIterator}, {t.Int(0), count, first, step}});
}

// A loop over coordinates or channels keeps its length, and can be unrolled if that is known.
Id FixShortLength(Tracer& t, Id length) {
  constexpr int64_t kLongestFixed = 4;
  constexpr int64_t kRunsToTrust = 16;
  const Feedback& seen = t.feedback();
  const int64_t usual = seen.range_length.value_or(kNone);
  if (usual < 1 || usual > kLongestFixed || seen.runs < kRunsToTrust || t.KnownInt(length) ||
      t.Failed(Reason::kShape) || t.slow_path != nullptr) {
    return length;
  }
  t.Guard(t.Eq(length, t.Int(usual)), Reason::kShape);
  return t.Int(usual);
}

bool StepIfLeft(Tracer& t, Id index, Id count, std::vector<BlockId>& ends,
                bool is_backwards = false) {
  const Id is_left = is_backwards ? t.Below(index, count) : t.Lt(index, count);
  if (t.KnownInt(is_left) == 0 || t.KnownInt(count) == 0) {
    ends.push_back(t.block);
    return false;
  }
  const auto [more, end] = t.Fork(is_left);
  ends.push_back(end);
  t.block = more;
  return true;
}

}  // namespace

Ref MakeRange(Tracer& t, const Refs& arguments) {
  if (arguments.empty() || arguments.size() > 3) return nullptr;
  Ids parts = {kNone, t.Int(0), kNone, t.Int(1)};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Id bound = parts[kRangeStart + i + (arguments.size() == 1 ? 1 : 0)] =
        WithinRangeLimit(t, arguments[i]);
    if (bound == kNone) return nullptr;
  }
  t.Guard(t.IsNonZero(parts[kRangeStep]), Reason::kDomain);
  return Make({{.form = Form::kRange}, parts});
}

Id RangeLength(Tracer& t, const Value& range) {
  const Id step = range.parts[kRangeStep];
  const Id span = t.Sub(range.parts[kRangeStop], range.parts[kRangeStart]);
  const Id descends = t.Lt(step, t.Int(0));
  const Id distance = t.Select(descends, t.Sub(t.Int(0), span), span);
  // Never zero, even where a check has not been made yet.
  const Id stride = t.Max(t.Select(descends, t.Sub(t.Int(0), step), step), t.Int(1));
  return t.Arithmetic(Opcode::kIntDiv, t.Add(t.Max(distance, t.Int(0)), t.Sub(stride, t.Int(1))),
                      stride);
}

Ref MakeIterator(Tracer& t, size_t operand) {
  if (t.state.operands[operand]->Is(Form::kPending)) Evaluate(t, t.state.operands[operand]);
  const Ref iterable = t.state.operands[operand] = AsSequenceObject(t, t.state.operands[operand]);
  if (IsDequeValue(*iterable)) return MakeDequeIterator(t, iterable);
  if (IsIterator(*iterable)) {
    // One that has another holder must be a real object, so that both see it move.
    KeepIdentity(t, operand);
    return IsIterator(*t.state.operands[operand]) ? iterable : nullptr;
  }
  if (Ref over_table = MakeTableIterator(t, operand)) return over_table;
  if (iterable->Is(Form::kRange)) {
    t.spec.has_numeric_work = true;
    return RangeIterator(t, FixShortLength(t, RangeLength(t, *iterable)),
                         iterable->parts[kRangeStart], iterable->parts[kRangeStep]);
  }
  if (iterable->Is(Form::kTuple)) {
    const bool has_virtual_items =
        std::ranges::any_of(iterable->items, [](const Ref& item) { return IsVirtual(*item); });
    if (has_virtual_items) KeepIdentity(t, operand);
  } else if (!iterable->Is(Form::kArray) && !iterable->Is(Form::kRecords) && !IsString(*iterable) &&
             SequenceTypeOf(*iterable) == nullptr) {
    return nullptr;
  }
  return Make({{.form = Form::kSequenceIterator}, {t.Int(0)}, {t.state.operands[operand]}});
}

Ref MakeZip(Tracer& t, size_t first) {
  Value zip{{.form = Form::kZip}};
  for (size_t operand = first; operand < t.state.operands.size(); ++operand) {
    zip.items.push_back(MakeIterator(t, operand));
    if (!zip.items.back()) return nullptr;
  }
  return zip.items.empty() ? nullptr : Make(std::move(zip));
}

Ref MakeEnumerate(Tracer& t, size_t operand, const Ref& start) {
  const Id count = start ? WithinRangeLimit(t, start) : t.Int(0);
  const Ref inner = count != kNone ? MakeIterator(t, operand) : nullptr;
  return inner ? Make({{.form = Form::kEnumerate}, {count}, {inner}}) : nullptr;
}

Ref MakeReversed(Tracer& t, size_t operand) {
  if (!t.state.operands[operand]->Is(Form::kRange)) {
    const Ref forwards =
        IsIterator(*t.state.operands[operand]) ? nullptr : MakeIterator(t, operand);
    if (!forwards || !forwards->Is(Form::kSequenceIterator)) return nullptr;
    return Make({{.form = Form::kSequenceIterator,
                  .constant = reinterpret_cast<PyObject*>(&PyReversed_Type)},
                 {t.Sub(Length(t, *forwards->items[0]), t.Int(1))},
                 forwards->items});
  }
  const Value& range = *t.state.operands[operand];
  const Id count = RangeLength(t, range);
  const Id step = range.parts[kRangeStep];
  const Id last = t.Add(range.parts[kRangeStart], t.Mul(t.Sub(count, t.Int(1)), step));
  return RangeIterator(t, count, last, t.Sub(t.Int(0), step));
}

std::optional<Advanced> Advance(Tracer& t, Ref iterator, std::vector<BlockId>& ends,
                                const ValueType& seen) {
  if (iterator->Is(Form::kDequeIterator)) return AdvanceDeque(t, *iterator, ends, seen);
  if (iterator->Is(Form::kTableIterator)) return AdvanceOverTable(t, *iterator, ends);
  Value next = *iterator;
  Refs inner;
  if (next.Is(Form::kEnumerate) || next.Is(Form::kZip)) {
    for (Ref& source : next.items) {
      const size_t place = next.Is(Form::kZip) ? inner.size() : 1;
      const std::optional<Advanced> advanced =
          Advance(t, source, ends, place < seen.items.size() ? seen.items[place] : ValueType{});
      if (!advanced) return std::nullopt;
      inner.push_back(advanced->item);
      source = advanced->iterator;
    }
    if (next.Is(Form::kZip)) return {{MakeGroup(Form::kTuple, inner), Make(std::move(next))}};
  }
  const Id index = next.parts[kIndex];
  const bool is_backwards = next.constant != nullptr;
  Ref item;
  if (next.Is(Form::kEnumerate)) {
    item = MakeGroup(Form::kTuple, {MakeScalar(t, kInt, index), inner[0]});
  } else if (next.Is(Form::kRangeIterator)) {
    if (!StepIfLeft(t, index, next.parts[kCount], ends)) return std::nullopt;
    Value number = *MakeScalar(t, kInt, t.Add(next.parts[kFirst], t.Mul(index, next.parts[kStep])));
    if (t.KnownInt(next.parts[kFirst]) >= 0 && t.KnownInt(next.parts[kStep]) > 0)
      number.bits = std::bit_width<uint64_t>(kRangeLimit - 1);
    item = Make(std::move(number));
  } else {
    if (!StepIfLeft(t, index, Length(t, *next.items[0]), ends, is_backwards)) return std::nullopt;
    item = SelectTupleOfScalars(t, *next.items[0], index, /*is_only_visit=*/true);
    if (!item) item = ItemInRange(t, next.items[0], index, seen);
  }
  next.parts[kIndex] = t.Add(index, t.Int(is_backwards ? -1 : 1));
  return {{item, Make(std::move(next))}};
}

}  // namespace seamjit::exec::specialize
