#include "exec/specialize/calls/foreign.h"

#include "exec/foreign/loans.h"
#include "exec/specialize/arrays/pending.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/objects.h"
#include "interp/record_dtype.h"

namespace seamjit::exec::specialize {
namespace {

bool IsMadeOfNumbers(const ForeignType& type) {
  return ForEachLeaf(type, size_t{0}, [](const ForeignType& leaf, size_t) {
    return leaf.shape == Shape::kNothing || leaf.shape == Shape::kNumber;
  });
}

bool AppendNumber(Tracer& t, const Ref& value, const ForeignType& type, Ids& words) {
  const Kind kind = PythonKindOf(type.number);
  const Kinds accepted = kind == kBool    ? kBools
                         : kind == kInt   ? kIntegers & ~Only(kNpBool)
                         : kind == kFloat ? kIntegers | kFloats
                                          : kNumbers;
  const Ref number = RequireKinds(t, value, accepted, Reason::kDomain);
  if (!number) return false;
  if (In(kind, kIntegers)) {
    words.push_back(ToInteger(t, *number, DtypeKindOf(type.number)));
    return true;
  }
  words.push_back(ToReal(t, *number, Type::kF64));
  if (kind == kComplex) words.push_back(ToImaginary(t, *number, Type::kF64));
  return true;
}

bool AppendArray(Tracer& t, Ref array, const ForeignType& type, Ids& words, Ids& owners) {
  if (array->Is(Form::kPending)) array = Evaluate(t, array);
  const Form records = type.rank() == 0 ? Form::kRecord : Form::kRecords;
  const bool has_dtype =
      type.record != nullptr
          ? array->Is(records) &&
                array->constant == InternRecordDtype(static_cast<PyObject*>(type.dtype))
          : array->Is(Form::kArray) && array->dtype() == DtypeKindOf(type.number) &&
                array->rank() == type.rank();
  if (!has_dtype || array->alignment < std::min(type.alignment, kFullAlignment) ||
      (type.writable && !array->writable))
    return false;
  const auto extents = array->parts.begin() + kFirstExtent;
  const int64_t item_size = PyDataType_ELSIZE(static_cast<PyArray_Descr*>(type.dtype));
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Id stride = extents[type.rank() + axis];
    t.Guard(axis == type.unit_axis ? t.Eq(stride, t.Int(item_size))
                                   : t.And(t.Lt(t.Int(0), stride),
                                           t.Eq(t.And(stride, t.Int(item_size - 1)), t.Int(0))),
            Reason::kDomain);
    if (type.extents[axis] == detail::kAny) continue;
    t.Guard(t.Eq(extents[axis], t.Int(type.extents[axis])), Reason::kDomain);
  }
  if (type.writable) t.spec.written_alias_sets.insert(array->alias_set);
  words.insert(words.end(), {array->parts[kData], t.Int(0)});
  words.insert(words.end(), extents, array->parts.end());
  owners.push_back(array->object());
  return true;
}

// False if Python must convert the value, or refuse it.
bool AppendWords(Tracer& t, const Ref& value, const ForeignType& type, Ids& words, Ids& owners) {
  if (type.shape == Shape::kNothing) return value->Is(Form::kScalar);
  if (type.shape == Shape::kNumber) return AppendNumber(t, value, type, words);
  if (type.shape == Shape::kArray) return AppendArray(t, value, type, words, owners);
  if (type.shape != Shape::kTuple || !value->Is(Form::kTuple) ||
      value->items.size() != type.items.size()) {
    return false;
  }
  for (size_t i = 0; i < type.items.size(); ++i) {
    if (!AppendWords(t, value->items[i], type.items[i], words, owners)) return false;
  }
  return true;
}

// Rebuilds the tuples around values that `leaf` gives in order.
Ref Regroup(const ForeignType& type, const std::function<Ref(const ForeignType&)>& leaf) {
  if (type.shape != Shape::kTuple) return leaf(type);
  Refs items;
  for (const ForeignType& item : type.items) items.push_back(Regroup(item, leaf));
  return MakeGroup(Form::kTuple, items);
}

// Python never sees the owner of a lent array, which is a constant.
bool MayHoldPythonArrays(Tracer& t) {
  bool holds = t.graph_number != 0;
  t.ForEachHeld([&](const Ref& value) {
    holds |= ViewsMemory(value->form) && t.OpOf(value->object()).code != Opcode::kObject &&
             t.knowledge.escaped_alias_sets.contains(value->alias_set);
  });
  return holds;
}

Ref ReadResult(Tracer& t, const ForeignType& type, int& word) {
  if (type.shape == Shape::kNothing) return FromLiteral(t, Py_None);
  Ref number = t.ReadWords(ScalarType(Only(PythonKindOf(type.number))), word);
  if (type.number != detail::Number::kUint64) return number;
  return MakeScalar(t, kWideInt, t.Resize(number->parts[kInteger], Type::kI128, false));
}

}  // namespace

Ref CallForeign(Tracer& t, const ForeignFunction& function, const Arguments& arguments) {
  const auto& [parameters, result] = function.signature;
  if (function.effects == Effects::kBlocking || !arguments.keywords.empty() ||
      !IsMadeOfNumbers(result)) {
    return nullptr;
  }
  const bool is_pure = function.effects == Effects::kPure;
  // After an effect the only way on is an exit, which a slow path is not.
  if (!is_pure && t.slow_path != nullptr) return nullptr;
  // Only a call that CPython makes is followed by a look at the arrays' headers.
  const bool holds_arrays = !is_pure && MayHoldPythonArrays(t);
  if (holds_arrays && t.Failed(Reason::kChanged)) return nullptr;
  Ids words;
  Ids owners;
  if (!AppendWords(t, MakeGroup(Form::kTuple, arguments.values), parameters, words, owners)) {
    return nullptr;
  }
  words.insert(words.end(), owners.begin(), owners.end());
  if (!is_pure) t.Settle();
  t.spec.has_numeric_work = true;
  t.spec.foreign_calls.push_back({&function, t.site, holds_arrays});
  const Id went_well = t.Emit(is_pure ? Opcode::kForeignPure : Opcode::kForeign, words, Type::kVoid,
                              std::ssize(t.spec.foreign_calls) - 1);
  int word = 0;
  Ref value = Regroup(result, [&](const ForeignType& leaf) { return ReadResult(t, leaf, word); });
  if (is_pure) {
    t.Guard(went_well, Reason::kDomain);
    return value;
  }
  t.GuardAfterOp(value, went_well);
  return value;
}

Refs ForeignParameters(Tracer& t, const ForeignType& parameters) {
  auto type = t.spec.entry_types.begin();
  int word = 0;
  size_t loan = 0;
  const auto read = [&](const ForeignType& leaf) {
    if (leaf.shape != Shape::kArray) return t.ReadWords(*type++, word);
    const int owner = word;
    return Assemble(t, *type++, [&](Type part) {
      const int at = word++;
      if (at == owner) return t.Constant(LoanToken(loan++));
      return at == owner + kIsOwner ? t.Bool(false) : t.Emit(Opcode::kWord, {}, part, at);
    });
  };
  return Regroup(parameters, read)->items;
}

Ids ForeignResults(Tracer& t, const ForeignType& result) {
  Ids words = {t.Int(0)};
  Ids owners;
  if (IsMadeOfNumbers(result) && AppendWords(t, Ref(t.state.operands[0]), result, words, owners)) {
    return words;
  }
  return BoxOperands(t);
}

}  // namespace seamjit::exec::specialize
