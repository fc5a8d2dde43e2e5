#include "interp/value_type.h"

#include <algorithm>
#include <numeric>

namespace seamjit::interp {
namespace {

using ir::Type;

std::vector<Type> ScalarParts(Kinds kinds) {
  std::vector<Type> parts(4, Type::kVoid);
  if (!IsSingle(kinds)) parts[kTag] = Type::kI64;
  if ((kinds & kIntegers) != 0) parts[kInteger] = In(kWideInt, kinds) ? Type::kI128 : Type::kI64;
  if ((kinds & (kFloats | kComplexes)) != 0) {
    parts[kReal] = Within(kinds & kNumbers, kSingles) ? Type::kF32 : Type::kF64;
  }
  if ((kinds & kComplexes) != 0) parts[kImaginary] = parts[kReal];
  return parts;
}

bool MaybeUnbound(const ValueType& type) {
  return type.form == Form::kDead || type.maybe_unbound ||
         (type.form == Form::kScalar && In(kUnboundKind, type.kinds));
}

bool IsUnbound(const ValueType& type) {
  return type.form == Form::kDead ||
         (type.form == Form::kScalar && type.kinds == Only(kUnboundKind));
}

PyArray_Descr* RecordDtype(const TypeHead& records) {
  return reinterpret_cast<PyArray_Descr*>(records.constant);
}

PyObject* ExactType(const ValueType& type) {
  if (type.form == Form::kRecord) return reinterpret_cast<PyObject*>(RecordDtype(type)->typeobj);
  if (ViewsMemory(type.form)) return reinterpret_cast<PyObject*>(&PyArray_Type);
  if (type.form == Form::kCharacter ||
      (type.form == Form::kConstant && PyUnicode_CheckExact(type.constant))) {
    return reinterpret_cast<PyObject*>(&PyUnicode_Type);
  }
  if (type.form == Form::kScalar && Within(type.kinds, Only(kInt) | Only(kWideInt)))
    return reinterpret_cast<PyObject*>(&PyLong_Type);
  return type.form == Form::kObject ? type.constant : nullptr;
}

ValueType JoinAsObjects(const ValueType& a, const ValueType& b) {
  ValueType joined{{.maybe_unbound = MaybeUnbound(a) || MaybeUnbound(b)}};
  if (IsUnbound(a)) {
    joined.constant = ExactType(b);
  } else if (IsUnbound(b) || ExactType(a) == ExactType(b)) {
    joined.constant = ExactType(a);
  }
  return joined;
}

void JoinArrays(TypeHead& joined, const TypeHead& other) {
  joined.writable &= other.writable;
  joined.alignment = std::min(joined.alignment, other.alignment);
  if (joined.layout != other.layout || joined.layout == Layout::kStrided) {
    joined.paces = PacesOf(joined) == PacesOf(other) && joined.rank() > 1 ? PacesOf(other)
                                                                          : std::vector<int>{};
    joined.layout = Layout::kStrided;
  }
  if (joined.unit_axis != other.unit_axis) joined.unit_axis = ir::kNone;
  if (joined.alias_set != other.alias_set) joined.alias_set = 0;
  for (int axis = 0; axis < joined.rank(); ++axis) {
    if (joined.extents[axis] != other.extents[axis]) joined.extents[axis] = kAnyExtent;
  }
}

}  // namespace

std::vector<Type> PartTypes(const TypeHead& type) {
  const Type origin = type.has_origin ? Type::kObject : Type::kVoid;
  switch (type.form) {
    case Form::kObject:
      return {Type::kObject};
    case Form::kScalar:
      return ScalarParts(type.kinds);
    case Form::kArray:
    case Form::kRecords:
    case Form::kRecord: {
      std::vector<Type> parts = {Type::kObject, Type::kBool, Type::kPtr};
      parts.resize(kFirstExtent + (2 * type.extents.size()), Type::kI64);
      return parts;
    }
    case Form::kTuple:
    case Form::kSlice:
    case Form::kMethod:
    case Form::kList:
    case Form::kInstance:
    case Form::kBoundMethod:
    case Form::kSuper:
      return {origin};
    case Form::kRange:
      return {origin, Type::kI64, Type::kI64, Type::kI64};
    case Form::kRangeIterator:
      return {Type::kI64, Type::kI64, Type::kI64, Type::kI64};
    case Form::kDequeIterator:
      return {Type::kI64, Type::kI64, Type::kPtr, Type::kI64};
    case Form::kTableIterator:
      return {Type::kI64, Type::kI64, Type::kI64};
    case Form::kCharacter:
    case Form::kTime:
    case Form::kSequenceIterator:
    case Form::kEnumerate:
      return {Type::kI64};
    default:
      return {};
  }
}

int WordsFor(Type part) {
  if (part == Type::kVoid) return 0;
  return part == Type::kI128 ? 2 : 1;
}

int WordCount(const TypeHead& type) {
  int count = 0;
  for (const Type part : PartTypes(type)) count += WordsFor(part);
  return count;
}

bool HoldsRecords(const ValueType& type) {
  return IsStructured(type.form) || std::ranges::any_of(type.items, HoldsRecords);
}

int ItemSize(const TypeHead& type) {
  return IsStructured(type.form) ? static_cast<int>(PyDataType_ELSIZE(RecordDtype(type)))
                                 : InfoOf(type.dtype()).size;
}

int AlignmentOf(const TypeHead& records) { return std::gcd(records.alignment, ItemSize(records)); }

std::vector<int> PacesOf(const TypeHead& array) {
  if (array.layout == Layout::kStrided && array.rank() > 1) return array.paces;
  std::vector<int> paces(array.rank());
  std::iota(paces.begin(), paces.end(), 1);
  if (array.layout == Layout::kC) std::ranges::reverse(paces);
  return paces;
}

std::vector<int> Ranked(std::span<const int64_t> sizes) {
  std::vector<int> ranks;
  for (const int64_t size : sizes) {
    if (size < 0 || (size != 0 && std::ranges::count(sizes, size) > 1)) return {};
    ranks.push_back(static_cast<int>(
        std::ranges::count_if(sizes, [&](int64_t other) { return other != 0 && other <= size; })));
  }
  return ranks;
}

ValueType Join(const ValueType& a, const ValueType& b) {
  if (a == b) return a;
  if (a.form == Form::kScalar && b.form == Form::kScalar) {
    return ScalarType(Unite(a.kinds, b.kinds));
  }
  if (a.form != b.form || a.form == Form::kObject || a.kinds != b.kinds ||
      a.constant != b.constant || a.read_only != b.read_only || a.rank() != b.rank() ||
      a.items.size() != b.items.size() || a.fields != b.fields) {
    return JoinAsObjects(a, b);
  }
  ValueType joined = a;
  joined.has_origin |= b.has_origin;
  joined.boxed &= b.boxed;
  JoinArrays(joined, b);
  for (size_t i = 0; i < a.items.size(); ++i) {
    joined.items[i] = Join(a.items[i], b.items[i]);
    // An iterator is only native over something native.
    const bool lost = joined.items[i].form == Form::kObject && joined.items[i] != a.items[i];
    if (lost && (!ShowsItems(a.form) || a.form == Form::kList || a.form == Form::kSuper))
      return JoinAsObjects(a, b);
  }
  return joined;
}

std::string Describe(const ValueType& type) {
  std::string text;
  const auto add = [&](const std::string& piece, const char* separator) {
    text += (text.empty() ? "" : separator) + piece;
  };
  switch (type.form) {
    case Form::kScalar:
      for (const Kind kind : Members(type.kinds)) add(InfoOf(kind).name, "|");
      return text;
    case Form::kArray:
      for (const int64_t extent : type.extents) {
        add(extent == kAnyExtent ? ":" : std::to_string(extent), ",");
      }
      return std::string(InfoOf(type.dtype()).name) + "[" + text + "]";
    case Form::kTuple:
      for (const ValueType& item : type.items) add(Describe(item), ", ");
      return "(" + text + ")";
    case Form::kRecords:
      return "record[:]";
    case Form::kRecord:
      return "record";
    case Form::kTime:
      return "time";
    case Form::kRange:
      return "range";
    default:
      return "object";
  }
}

}  // namespace seamjit::interp
