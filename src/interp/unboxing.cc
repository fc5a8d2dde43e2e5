#include "interp/unboxing.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "interp/instances.h"
#include "interp/layout/container_layout.h"
#include "interp/layout/long_digits.h"
#include "interp/layout/memory_header.h"
#include "interp/layout/object_layout.h"
#include "interp/layout/string_layout.h"
#include "interp/layout/table_layout.h"
#include "interp/nan_identity.h"
#include "interp/record_dtype.h"
#include "interp/times.h"

namespace seamjit::interp {
namespace {

constexpr int kMaxTupleNesting = 3;

PyArrayObject* AsArray(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

bool HasNativeMemory(PyArrayObject* array) {
  return PyArray_NDIM(array) >= 1 && PyArray_NDIM(array) <= kMaxRank && PyArray_ISALIGNED(array) &&
         (PyArray_FLAGS(array) & kArrayWarnsOnWrite) == 0;
}

bool IsNativeArray(PyObject* object) {
  return PyArray_CheckExact(object) && HasNativeMemory(AsArray(object)) &&
         KindOfDtype(PyArray_DESCR(AsArray(object))) != kOtherKind;
}

// Stricter than NumPy's flags, which ignore the strides of axes of length 1.
bool HasLayout(PyArrayObject* array, Layout layout) {
  const int rank = PyArray_NDIM(array);
  npy_intp stride = PyArray_ITEMSIZE(array);
  for (int i = 0; i < rank; ++i) {
    const int axis = layout == Layout::kC ? rank - 1 - i : i;
    if (PyArray_STRIDE(array, axis) != stride) return PyArray_SIZE(array) == 0;
    stride *= PyArray_DIM(array, axis);
  }
  return true;
}

// NumPy ignores the stride of an axis of length 1.
int64_t SizeOfStride(PyArrayObject* array, int axis) {
  return PyArray_DIM(array, axis) == 1 ? 0 : std::abs(PyArray_STRIDE(array, axis));
}

bool HasPaces(PyArrayObject* array, const std::vector<int>& paces) {
  for (int axis = 0; axis < std::ssize(paces); ++axis) {
    if (PyArray_DIM(array, axis) == 1) continue;
    if ((paces[axis] == 0) != (SizeOfStride(array, axis) == 0)) return false;
    for (int other = 0; other < std::ssize(paces); ++other) {
      if (paces[other] < paces[axis] && SizeOfStride(array, other) >= SizeOfStride(array, axis))
        return false;
    }
  }
  return true;
}

ValueType ArrayType(PyArrayObject* array) {
  ValueType type{{.form = Form::kArray,
                  .kinds = Only(KindOfDtype(PyArray_DESCR(array))),
                  .boxed = true,
                  .writable = PyArray_ISWRITEABLE(array) != 0}};
  const int rank = PyArray_NDIM(array);
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = PyArray_DIM(array, axis);
    type.extents.push_back(extent >= 1 && extent <= kMaxFixedExtent ? extent : kAnyExtent);
    if (PyArray_STRIDE(array, axis) == PyArray_ITEMSIZE(array)) type.unit_axis = axis;
  }
  if (HasLayout(array, Layout::kC)) {
    type.layout = Layout::kC;
    type.unit_axis = rank - 1;
  } else if (HasLayout(array, Layout::kFortran)) {
    type.layout = Layout::kFortran;
    type.unit_axis = 0;
  } else if (rank > 1) {
    std::vector<int64_t> sizes;
    for (int axis = 0; axis < rank; ++axis) sizes.push_back(SizeOfStride(array, axis));
    type.paces = Ranked(sizes);
  }
  return type;
}

// Of a vector whose elements do not overlap, or of an np.void that is a view into an array.
std::optional<MemoryHeader> RecordsHeader(PyObject* object) {
  const bool is_array = PyArray_CheckExact(object);
  if (!is_array && !PyArray_IsScalar(object, Void)) return std::nullopt;
  const MemoryHeader header = MemoryHeaderOf(object);
  if ((header.flags & kArrayWarnsOnWrite) != 0) return std::nullopt;
  const bool suits =
      is_array ? header.rank == 1 &&
                     (header.extents[0] == 0 || std::abs(header.strides[0]) >= header.item_size())
               : header.base != nullptr && PyArray_Check(header.base) &&
                     Py_IS_TYPE(object, reinterpret_cast<PyArray_Descr*>(header.dtype)->typeobj);
  return suits ? std::optional(header) : std::nullopt;
}

int AlignmentOfRecords(const MemoryHeader& records) {
  const int64_t bits = reinterpret_cast<intptr_t>(records.data) | records.item_size() |
                       (records.rank == 1 ? records.strides[0] : 0) | kFullAlignment;
  return static_cast<int>(bits & -bits);
}

bool IsDense(const MemoryHeader& records) {
  return records.rank == 1 &&
         (records.strides[0] == records.item_size() || records.extents[0] == 0);
}

// A kObject if they are not native.
ValueType RecordsType(const MemoryHeader& records) {
  PyObject* dtype = InternRecordDtype(records.dtype);
  if (dtype == nullptr) return {};
  return {{.form = records.rank == 1 ? Form::kRecords : Form::kRecord,
           .constant = dtype,
           .boxed = true,
           .writable = records.writable(),
           .layout = IsDense(records) ? Layout::kC : Layout::kStrided,
           .unit_axis = IsDense(records) ? 0 : ir::kNone,
           .alignment = AlignmentOfRecords(records),
           .extents = std::vector<int64_t>(records.rank, kAnyExtent)}};
}

std::optional<int64_t> SmallInt(py::handle number) {
  if (KindOf(number.ptr()) != kInt) return std::nullopt;
  const int64_t value = PyLong_AsLongLong(number.ptr());
  return value > -kRangeLimit && value < kRangeLimit ? std::optional(value) : std::nullopt;
}

struct RangeBounds {
  int64_t start, stop, step;
};

std::optional<RangeBounds> BoundsOf(py::handle range) {
  const auto start = SmallInt(range.attr("start"));
  const auto stop = SmallInt(range.attr("stop"));
  const auto step = SmallInt(range.attr("step"));
  if (!start || !stop || !step) return std::nullopt;
  return RangeBounds{*start, *stop, *step};
}

// An iterator's state, as its pickle gives it.
struct IteratorState {
  Form form = Form::kObject;
  py::tuple sources = py::tuple();
  int64_t position = 0;
  PyObject* direction = nullptr;  // `reversed`, if it runs backwards.
};

IteratorState Inspect(PyObject* iterator) {
  const PyTypeObject* type = Py_TYPE(iterator);
  if (type == container_types.deque_iterator) {
    const auto& cursor = LaidOutAs<DequeIteratorObject>(iterator);
    return {Form::kDequeIterator, py::make_tuple(py::handle(cursor.deque)), cursor.index};
  }
  const bool is_backwards = type == &PyReversed_Type || type == &PyListRevIter_Type;
  Form form = Form::kSequenceIterator;
  if (type == &PyRangeIter_Type) {
    form = Form::kRangeIterator;
  } else if (type == &PyEnum_Type) {
    form = Form::kEnumerate;
  } else if (type == &PyZip_Type) {
    form = Form::kZip;
  } else if (type != &PySeqIter_Type && type != &PyTupleIter_Type && type != &PyListIter_Type &&
             !IsStringIterator(iterator) && type != &PyBytesIter_Type &&
             type != &PyByteArrayIter_Type && type != container_types.typed_array_iterator &&
             !is_backwards) {
    return {};
  }
  const py::tuple reduced = py::handle(iterator).attr("__reduce__")();
  const py::tuple sources = reduced[1];
  std::optional<int64_t> position = 0;
  if (form == Form::kEnumerate) {
    position = SmallInt(sources[1]);
  } else if (reduced.size() > 2 && !reduced[2].is_none()) {
    position = SmallInt(reduced[2]);  // A strict zip's state is True, and so is refused.
  } else if (form == Form::kSequenceIterator) {
    position = std::nullopt;  // It is exhausted.
  }
  if (!position) return {};
  if (form == Form::kEnumerate) return {form, py::make_tuple(sources[0]), *position};
  return {form, sources, *position,
          is_backwards ? reinterpret_cast<PyObject*>(&PyReversed_Type) : nullptr};
}

// Its parent and the pickle hold the two references to an unshared inner iterator.
bool IsUnsharedSource(py::handle iterator) { return iterator.ref_count() == 2; }

ValueType TypeAtDepth(PyObject* object, int depth);

ValueType IteratorType(PyObject* object) {
  if (CursorOf(object)) {
    return {
        {.form = Form::kTableIterator, .constant = reinterpret_cast<PyObject*>(Py_TYPE(object))},
        {ValueType{}}};
  }
  const IteratorState state = Inspect(object);
  if (state.form == Form::kObject || state.sources.empty()) return {};
  ValueType type{{.form = state.form, .constant = state.direction}};
  PyObject* first = PyTuple_GET_ITEM(state.sources.ptr(), 0);
  if (state.form == Form::kRangeIterator) return BoundsOf(first) ? type : ValueType{};
  if (state.form == Form::kSequenceIterator || state.form == Form::kDequeIterator) {
    type.items = {TypeAtDepth(first, 0)};
    if (type.items[0].form != Form::kObject) return type;
    type.items[0].constant = reinterpret_cast<PyObject*>(Py_TYPE(first));
    const bool suits = (IsSequenceType(Py_TYPE(first)) || PyUnicode_CheckExact(first)) &&
                       IsDeque(first) == (state.form == Form::kDequeIterator);
    return suits ? type : ValueType{};
  }
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(state.sources.ptr()); ++i) {
    PyObject* source = PyTuple_GET_ITEM(state.sources.ptr(), i);
    if (!IsUnsharedSource(source)) return {};
    type.items.push_back(IteratorType(source));
    if (type.items.back().form == Form::kObject) return {};
  }
  return type;
}

ValueType TypeAtDepth(PyObject* object, int depth) {
  if (const Kinds kinds = UnboxedKindsOf(object, depth > 0)) return ScalarType(kinds);
  if (PyLong_CheckExact(object) || HoldsNan(object))
    return {{.constant = reinterpret_cast<PyObject*>(Py_TYPE(object))}};
  if (const auto time = TimeTypeOfScalar(object))
    return {{.form = Form::kTime, .constant = TimeDtype(*time)}};
  if (IsNativeArray(object)) return ArrayType(AsArray(object));
  if (const auto records = RecordsHeader(object)) return RecordsType(*records);
  if (PyRange_Check(object) && BoundsOf(object))
    return {{.form = Form::kRange, .has_origin = true, .boxed = true}};
  if (PyTuple_CheckExact(object) && depth < kMaxTupleNesting &&
      static_cast<size_t>(PyTuple_GET_SIZE(object)) <= kMaxTupleItems) {
    ValueType type{{.form = Form::kTuple, .has_origin = true, .boxed = true}};
    for (const py::handle item : py::reinterpret_borrow<py::tuple>(object)) {
      type.items.push_back(TypeAtDepth(item.ptr(), depth + 1));
    }
    return type;
  }
  if (PyUnicode_CheckExact(object))
    return {{.constant = reinterpret_cast<PyObject*>(&PyUnicode_Type)}};
  if (PyList_CheckExact(object)) return {{.constant = reinterpret_cast<PyObject*>(&PyList_Type)}};
  return {};
}

template <typename T>
T Payload(PyObject* number, int index = 0) {
  T value;
  std::memcpy(&value, reinterpret_cast<char*>(number) + offsets::kNumber + (index * sizeof(T)),
              sizeof(T));
  return value;
}

Int128 IntegerOf(Kind kind, PyObject* number) {
  switch (kind) {
    case kBool:
      return number == Py_True ? 1 : 0;
    case kInt:
      return PyLong_AsLongLong(number);
    case kWideInt:
      return static_cast<Int128>(LongDigits(number).LowBits());
    case kInt8:
      return Payload<int8_t>(number);
    case kInt16:
      return Payload<int16_t>(number);
    case kInt32:
      return Payload<int32_t>(number);
    case kInt64:
      return Payload<int64_t>(number);
    case kUint16:
      return Payload<uint16_t>(number);
    case kUint32:
      return Payload<uint32_t>(number);
    case kUint64:
      return Payload<uint64_t>(number);
    default:
      return Payload<uint8_t>(number);
  }
}

}  // namespace

ValueType TypeOf(PyObject* object, bool sole_owner) {
  if (sole_owner && Py_REFCNT(object) == 1) {
    if (ValueType type = IteratorType(object); type.form != Form::kObject) return type;
  }
  return TypeAtDepth(object, 0);
}

bool IsDisposable(PyObject* object) {
  if (KindOf(object) != kOtherKind || PyLong_CheckExact(object) || PyUnicode_CheckExact(object) ||
      PyRange_Check(object) || TimeTypeOfScalar(object)) {
    return true;
  }
  if (PyArray_CheckExact(object)) {
    PyObject* base = PyArray_BASE(AsArray(object));
    return base != nullptr && Py_REFCNT(base) > 1 && !IsWeaklyReferenced(object);
  }
  if (const auto record = RecordsHeader(object))
    return InternRecordDtype(record->dtype) != nullptr && Py_REFCNT(record->base) > 1;
  if (!PyTuple_CheckExact(object)) return false;
  PyObject** items = PySequence_Fast_ITEMS(object);
  return std::all_of(items, items + PyTuple_GET_SIZE(object), [](PyObject* item) {
    return !PyTuple_CheckExact(item) && IsDisposable(item);
  });
}

void Unboxer::PutObject(PyObject* object) {
  (next_++)->pointer = object;
  if (object_count_ < kInlineObjects) {
    objects_[object_count_++] = object;
  } else {
    more_objects_.push_back(object);
  }
}

void Unboxer::Commit() {
  for (size_t i = 0; i < object_count_; ++i) Py_INCREF(objects_[i]);
  for (PyObject* object : more_objects_) Py_INCREF(object);
}

bool Unboxer::ReadScalar(Kinds kinds, PyObject* object, bool is_stored) {
  if (((kinds == Only(kFloat) && PyFloat_CheckExact(object)) ||
       (kinds == Only(kFloat64) && Py_IS_TYPE(object, &PyDoubleArrType_Type))) &&
      !std::isnan(Payload<double>(object))) {
    (next_++)->real = Payload<double>(object);
    return true;
  }
  if (kinds == Only(kInt) && PyLong_CheckExact(object)) {
    if (const LongDigits number(object); number.digits.size() <= 1) {
      const int64_t magnitude = number.digits.empty() ? 0 : number.digits[0];
      Put(number.is_negative ? -magnitude : magnitude);
      return true;
    }
  }
  const Kinds own = UnboxedKindsOf(object, is_stored);
  if (own == 0) return false;
  const Kind kind = FirstOf(own);
  Kind tag = kind == kInt && In(kWideInt, kinds) ? kWideInt : kind;
  if (!IsSingle(own)) tag = FirstOf(own & kNamedNans);
  if (!In(tag, kinds)) return false;
  if (!IsSingle(kinds)) Put(tag);
  const Int128 integer = In(kind, kIntegers) ? IntegerOf(kind, object) : 0;
  if ((kinds & kIntegers) != 0) Put(static_cast<int64_t>(integer));
  if (In(kWideInt, kinds)) Put(static_cast<int64_t>(integer >> 64));
  const auto put_half = [&](int half) {
    const bool present = In(kind, half == 0 ? kFloats | kComplexes : kComplexes);
    Word& word = *next_++;
    if (Within(kinds & kNumbers, kSingles)) {
      word.single = present ? Payload<float>(object, half) : 0;
    } else if (present) {
      word.real = In(kind, kSingles) ? Payload<float>(object, half) : Payload<double>(object, half);
    } else {
      word.real = half == 0 ? static_cast<double>(integer) : 0;
    }
  };
  if ((kinds & (kFloats | kComplexes)) != 0) put_half(0);
  if ((kinds & kComplexes) != 0) put_half(1);
  return true;
}

bool Unboxer::ReadArray(const TypeHead& type, PyObject* object) {
  if (!PyArray_CheckExact(object)) return false;
  PyArrayObject* array = AsArray(object);
  const int rank = type.rank();
  if (PyArray_NDIM(array) != rank || !HasNativeMemory(array) ||
      KindOfDtype(PyArray_DESCR(array)) != type.dtype() ||
      (type.writable && !PyArray_ISWRITEABLE(array))) {
    return false;
  }
  if (!type.paces.empty() && !HasPaces(array, type.paces)) return false;
  if (type.layout != Layout::kStrided) {
    if (!HasLayout(array, type.layout)) return false;
  } else if (type.unit_axis != ir::kNone &&
             PyArray_STRIDE(array, type.unit_axis) != PyArray_ITEMSIZE(array) &&
             PyArray_SIZE(array) != 0) {
    return false;
  }
  PutObject(object);
  Put(1);
  (next_++)->pointer = PyArray_DATA(array);
  Word* header = std::exchange(next_, next_ + (2L * rank));
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = PyArray_DIM(array, axis);
    if (type.extents[axis] != kAnyExtent && type.extents[axis] != extent) return false;
    header[axis].integer = extent;
    header[rank + axis].integer = PyArray_STRIDE(array, axis);
  }
  return true;
}

bool Unboxer::ReadRecords(const TypeHead& type, PyObject* object) {
  const std::optional<MemoryHeader> records = RecordsHeader(object);
  if (!records || records->rank != type.rank() || (type.writable && !records->writable()) ||
      !IsSameRecordDtype(type.constant, records->dtype) ||
      AlignmentOfRecords(*records) < AlignmentOf(type)) {
    return false;
  }
  PutObject(object);
  Put(1);
  (next_++)->pointer = records->data;
  if (type.form == Form::kRecord) return true;
  Put(records->extents[0]);
  Put(records->strides[0]);
  return (type.extents[0] == kAnyExtent || type.extents[0] == records->extents[0]) &&
         ((type.layout == Layout::kStrided && type.unit_axis == ir::kNone) || IsDense(*records));
}

bool Unboxer::ReadIterator(const ValueType& type, PyObject* object) {
  if (type.form == Form::kTableIterator) {
    const std::optional<TableCursor> cursor = CursorOf(object);
    if (!cursor || reinterpret_cast<PyObject*>(Py_TYPE(object)) != type.constant) return false;
    for (const int64_t part : {cursor->position, cursor->remaining, cursor->size}) Put(part);
    return Read(type.items[0], cursor->table);
  }
  const IteratorState state = Inspect(object);
  if (state.form != type.form || state.direction != type.constant) return false;
  PyObject** sources = PySequence_Fast_ITEMS(state.sources.ptr());
  if (type.form != Form::kZip) Put(state.position);
  if (type.form == Form::kRangeIterator) {
    const auto bounds = BoundsOf(sources[0]);
    if (!bounds) return false;
    Put(PyObject_Length(sources[0]));
    Put(bounds->start);
    Put(bounds->step);
    return true;
  }
  if (state.sources.size() != type.items.size()) return false;
  if (type.form == Form::kDequeIterator) {
    const auto& cursor = LaidOutAs<DequeIteratorObject>(object);
    Put(cursor.left);
    (next_++)->pointer = cursor.block;
    Put(static_cast<int64_t>(cursor.state));
  }
  if (type.form == Form::kSequenceIterator || type.form == Form::kDequeIterator)
    return Read(type.items[0], sources[0]);
  for (size_t i = 0; i < type.items.size(); ++i) {
    if (!IsUnsharedSource(sources[i]) || !ReadIterator(type.items[i], sources[i])) return false;
  }
  return true;
}

bool Unboxer::Read(const ValueType& type, PyObject* object, bool is_stored) {
  switch (type.form) {
    case Form::kScalar:
      return ReadScalar(type.kinds, object, is_stored);
    case Form::kTime:
      if (TimeTypeOfScalar(object) != TimeTypeOfDtype(type.constant)) return false;
      Put(TicksOf(object));
      return true;
    case Form::kArray:
      return ReadArray(type, object);
    case Form::kRecords:
    case Form::kRecord:
      return ReadRecords(type, object);
    case Form::kUntouched:
      return true;
    case Form::kDead:
      return IsDisposable(object);
    case Form::kConstant:
      return object == type.constant;
    case Form::kObject:
      PutObject(object);
      if (object == Unbound()) return type.maybe_unbound;
      if (IsNanObject(type) && !HoldsNan(object)) return false;
      return type.constant == nullptr ||
             type.constant == reinterpret_cast<PyObject*>(Py_TYPE(object));
    case Form::kTuple:
      if (!PyTuple_CheckExact(object) ||
          static_cast<size_t>(PyTuple_GET_SIZE(object)) != type.items.size()) {
        return false;
      }
      PutObject(object);
      for (size_t i = 0; i < type.items.size(); ++i) {
        if (!Read(type.items[i], PyTuple_GET_ITEM(object, i), true)) return false;
      }
      return true;
    case Form::kRange: {
      const auto bounds = PyRange_Check(object) ? BoundsOf(object) : std::nullopt;
      if (!bounds) return false;
      PutObject(object);
      Put(bounds->start);
      Put(bounds->stop);
      Put(bounds->step);
      return true;
    }
    default:
      return Py_REFCNT(object) == 1 && ReadIterator(type, object);
  }
}

int TotalWords(const ValueType& type) {
  int count = WordCount(type);
  for (const ValueType& item : type.items) count += TotalWords(item);
  return count;
}

bool IsNanObject(const TypeHead& type) {
  return type.form == Form::kObject && type.constant != nullptr &&
         In(KindOfClass(type.constant), kInexactKinds);
}

bool Matches(const ValueType& type, PyObject* object, bool is_stored) {
  // Enough for any type without items.
  Word few[kFirstExtent + (2 * kMaxRank)];
  if (type.items.empty()) return Unboxer(few).Read(type, object, is_stored);
  if (type.form == Form::kTuple) {
    if (!PyTuple_CheckExact(object) ||
        static_cast<size_t>(PyTuple_GET_SIZE(object)) != type.items.size()) {
      return false;
    }
    return std::equal(
        type.items.begin(), type.items.end(), PySequence_Fast_ITEMS(object),
        [](const ValueType& item, PyObject* stored) { return Matches(item, stored, true); });
  }
  std::vector<Word> many(TotalWords(type));
  return Unboxer(many.data()).Read(type, object);
}

}  // namespace seamjit::interp
