#include "exec/specialize/objects/sequence_comparison.h"

#include <algorithm>

#include "exec/known_callables.h"
#include "exec/runtime/lists.h"
#include "exec/runtime/sequence_scans.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/calls/lowering_table.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/list_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/layout/container_layout.h"

namespace seamjit::exec::specialize {
namespace {

bool IsTupleOfReals(const Ref& value) {
  return IsPlainTuple(*value) && std::ranges::all_of(value->items, [](const Ref& item) {
           return item->IsScalar(kIntegers | kFloats);
         });
}

// As the first items that differ compare, or else as the lengths do.
Ref CompareRealTuples(Tracer& t, const std::string& op, const Value& a, const Value& b) {
  const auto length = [&](const Value& tuple) { return MakeScalar(t, kInt, Length(t, tuple)); };
  Ref result = Must(Compare(t, op, length(a), length(b)));
  for (size_t i = std::min(a.items.size(), b.items.size()); i-- > 0;) {
    // A NaN equals itself by its identity, which machine code does not keep.
    const Id real = a.items[i]->parts[kReal];
    if (real != kNone) t.Guard(t.Emit(Opcode::kFloatEq, {real, real}), Reason::kDomain);
    const Id same = ScalarTruth(t, *Must(Compare(t, "==", a.items[i], b.items[i])));
    const Ref decided = op == "==" || op == "!=" ? MakeScalar(t, kBool, t.Bool(op == "!="))
                                                 : Must(Compare(t, op, a.items[i], b.items[i]));
    result = SelectScalar(t, same, *result, *decided);
  }
  return result;
}

// Its items are objects already, so a search may stop early at no loss.
bool IsSearchable(const Value& value) {
  const PyTypeObject* type = SequenceTypeOf(value);
  return IsPlainTuple(value) || (type != nullptr && !IsBufferType(type));
}

Id Scan(Tracer& t, const RuntimeFunction& scan, Ids arguments) {
  const Id answer = CallReader(t, scan, std::move(arguments), {"lists", "deques"});
  t.Guard(t.Ne(answer, t.Int(kAskPython)), Reason::kDomain);
  t.spec.has_numeric_work = true;
  return answer;
}

// The current call is of a method, with the item as its argument.
Id ScanForArgument(Tracer& t, const RuntimeFunction& scan) {
  const Id item = Box(t, t.state.operands[1]);
  return Scan(t, scan, {Box(t, t.state.operands[0]->items[0]), item});
}

Id IndexOfArgument(Tracer& t) {
  const Id index = ScanForArgument(t, SEAMJIT_NATIVE(ScanForItem));
  t.Guard(t.Le(t.Int(0), index), Reason::kDomain);
  return index;
}

Lowering AnyOrAll(bool is_any) {
  return Positional(1, 1, [is_any](Tracer& t, const Refs& values) -> Ref {
    if (!IsSearchable(*values[0])) return nullptr;
    const Id found = Scan(t, SEAMJIT_NATIVE(ScanForTruth), {Box(t, values[0]), t.Bool(is_any)});
    return MakeScalar(t, kBool, t.Eq(found, t.Int(is_any ? 1 : 0)));
  });
}

// A range is left out, since a copy of its items could be far too large.
bool IsReducible(const Value& value) {
  return IsPlainIterable(value) && !value.Is(Form::kRange) &&
         std::ranges::none_of(value.items, &Value::IsArray);
}

bool IsDoubleVector(const Value& value) {
  return value.IsArray() && value.rank() == 1 && value.dtype() == kFloat64 &&
         value.alignment == kFullAlignment;
}

Id ScanVector(Tracer& t, const RuntimeFunction& scan, const Ref& array, const Ids& options) {
  const Ref vector = Evaluate(t, array);
  t.Guard(t.IsNonZero(vector->extent(0)), Reason::kShape);
  Ids given = {vector->object(), vector->parts[kData], vector->extent(0),
               t.Arithmetic(Opcode::kIntDiv, vector->stride(0), t.Int(sizeof(double)))};
  given.insert(given.end(), options.begin(), options.end());
  t.spec.has_numeric_work = true;
  // Unlike a reader, a maker keeps its place among the stores to arrays.
  return CallMaker(t, scan, given);
}

Lowering ExtremeItem(bool largest) {
  return Positional(1, 2, [largest](Tracer& t, const Refs& values) -> Ref {
    if (values.size() == 1 && IsDoubleVector(*values[0])) {
      return MakeScalar(
          t, kFloat64,
          ScanVector(t, SEAMJIT_NATIVE(ScanVectorExtreme), values[0], {t.Bool(largest)}));
    }
    if (values.size() == 1) {
      // A few numbers in registers are compared there.
      if (!IsReducible(*values[0]) || (IsTupleOfReals(values[0]) && values[0]->items.size() > 1))
        return nullptr;
      const Ids given = {Box(t, values[0]), t.Bool(largest)};
      return MadeObject(
          t, CallMaker(t, SEAMJIT_NATIVE(ScanExtreme), given, {"lists", "deques", "dicts"}));
    }
    if (!std::ranges::all_of(values, IsTupleOfReals)) return nullptr;
    const Id wins =
        ScalarTruth(t, *CompareRealTuples(t, largest ? ">" : "<", *values[1], *values[0]));
    // Otherwise both would be boxed, for being held twice.
    t.state.operands.clear();
    return Choose(t, wins, [&] { return values[1]; }, [&] { return values[0]; });
  });
}

Ref SumOfItems(Tracer& t, const Refs& values) {
  if (values.size() == 1 && IsDoubleVector(*values[0])) {
    const Id sum = ScanVector(t, SEAMJIT_NATIVE(ScanVectorSum), values[0], {});
    t.Guard(t.Emit(Opcode::kFloatIsFinite, {sum}), Reason::kDomain);
    return MakeScalar(t, kFloat64, sum);
  }
  Ref total = values.size() == 2 ? values[1] : FromLiteral(t, py::int_(0).ptr());
  if (!IsReducible(*values[0]) || !total->IsScalar(kIntegers | kFloats)) return nullptr;
  const Refs& items = values[0]->items;
  const auto is_compensated = [](const Ref& item) {
    return PY_VERSION_HEX >= 0x030C0000 && In(kFloat, item->kinds);
  };
  if (IsTupleOfReals(values[0]) && !is_compensated(total) &&
      std::ranges::none_of(items, is_compensated)) {
    for (const Ref& item : items) total = Must(ScalarBinary(t, "+", total, item));
    return total;
  }
  const Ids given = {t.Constant(CallableNamed("sum")), Box(t, values[0]), Box(t, total)};
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(ScanSum), given, {"lists", "deques", "dicts"}));
}

}  // namespace

Ref CompareSequences(Tracer& t, const std::string& op) {
  const Refs operands = t.state.operands;
  if (std::ranges::all_of(operands, IsTupleOfReals)) {
    return CompareRealTuples(t, op, *operands[0], *operands[1]);
  }
  Ids given = BoxOperands(t);
  if (op == "==" || op == "!=") {
    const Id equal = Scan(t, SEAMJIT_NATIVE(SequencesAreEqual), given);
    return MakeScalar(t, kBool, t.Eq(equal, t.Int(op == "==" ? 1 : 0)));
  }
  static const std::map<std::string, int> codes = {
      {"<", Py_LT}, {"<=", Py_LE}, {">", Py_GT}, {">=", Py_GE}};
  given.push_back(t.Int(codes.at(op)));
  return MadeObject(t, CallMaker(t, SEAMJIT_NATIVE(SequencesCompared), given, {"lists"}));
}

Ref SearchSequence(Tracer& t) {
  t.state.operands[1] = AsSequenceObject(t, t.state.operands[1]);
  const Value& item = *t.state.operands[0];
  if (!IsSearchable(*t.state.operands[1]) || item.IsArray()) return nullptr;
  const Ids objects = BoxOperands(t);
  const Id index = Scan(t, SEAMJIT_NATIVE(ScanForItem), {objects[1], objects[0]});
  return MakeScalar(t, kBool, t.Le(t.Int(0), index));
}

void AddSequenceScans(LoweringTable& table) {
  for (const std::string type : {"list", "tuple", "collections.deque"}) {
    table[type + ".index"] = Positional(
        2, 2, [](Tracer& t, const Refs&) { return MakeScalar(t, kInt, IndexOfArgument(t)); });
    table[type + ".count"] = Positional(2, 2, [](Tracer& t, const Refs&) {
      return MakeScalar(t, kInt, ScanForArgument(t, SEAMJIT_NATIVE(ScanCountOf)));
    });
  }
  table["list.remove"] = Positional(2, 2, [](Tracer& t, const Refs& values) {
    return ChangeHeap(t, SEAMJIT_NATIVE(ListRemoveAt), {values[0]->object(), IndexOfArgument(t)},
                      {"lists"}, true);
  });
  TryFirst(table, "any", AnyOrAll(true));
  TryFirst(table, "all", AnyOrAll(false));
  TryFirst(table, "min", ExtremeItem(false));
  TryFirst(table, "max", ExtremeItem(true));
  TryFirst(table, "sum", Positional(1, 2, SumOfItems));
}

}  // namespace seamjit::exec::specialize
