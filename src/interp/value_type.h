// What compiled code knows about a Python value, and the machine words that hold the rest.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "interp/instances.h"
#include "interp/kinds.h"
#include "ir/graph.h"

namespace seamjit::interp {

// Each form lists its parts, then its items.
enum class Form : uint8_t {
  kDead,           // A variable that is never read again and holds nothing worth keeping.
  kUntouched,      // One that stays in the executor's frame.
  kObject,         // object
  kConstant,       //
  kScalar,         // tag, integer, real, imaginary: those that its kinds need
  kCharacter,      // the code of a str that CPython shares: see string_layout.h
  kTime,           // the ticks of a datetime64 or timedelta64
  kArray,          // owner, whether the owner is the array itself, data, extents, strides
  kRecords,        // as a kArray with one axis, whose dtype is structured or a time's
  kRecord,         // owner, whether the owner is the np.void itself, data
  kTuple,          // origin; the items
  kSlice,          // origin; start, stop, step
  kRange,          // origin, start, stop, step
  kMethod,         // origin; the array or object that it is bound to
  kList,           // origin, always absent; the items of a display that only NumPy will see
  kInstance,       // origin, always absent; the fields of an instance that only this code has seen
  kBoundMethod,    // origin, always absent; the function, and what it is bound to
  kSuper,          // origin, always absent; the two arguments of super()
  kRangeIterator,  // index, count, start, step
  kSequenceIterator,  // index; the sequence. It runs backwards if `constant` is `reversed`
  kDequeIterator,     // index in its block, count left, block, the deque's state; the deque
  kTableIterator,     // position, items remaining, size at the start; the dict or set
  kEnumerate,         // count; the iterator
  kZip,               // ; the iterators
  kPending,           // An array that is not computed yet. It never leaves the specialiser.
};

constexpr bool IsStructured(Form form) { return form == Form::kRecords || form == Form::kRecord; }
// The owner of such a value is an ndarray or an np.void, of any dtype, that keeps the memory alive.
constexpr bool ViewsMemory(Form form) { return form == Form::kArray || IsStructured(form); }

// Nobody can ask an iterator or a built-in method for the object that it works on.
constexpr bool ShowsItems(Form form) {
  return form == Form::kTuple || form == Form::kSlice ||
         (form >= Form::kList && form <= Form::kSuper);
}

enum class Layout : uint8_t { kStrided, kC, kFortran };

enum ScalarPart : uint8_t { kTag, kInteger, kReal, kImaginary };
enum ArrayPart : uint8_t { kOwner, kIsOwner, kData, kFirstExtent };
enum RangePart : uint8_t { kOrigin, kRangeStart, kRangeStop, kRangeStep };
enum IteratorPart : uint8_t { kIndex, kCount, kFirst, kStep };
enum DequeIteratorPart : uint8_t { kDequeBlock = kCount + 1, kDequeState };

enum TableIteratorPart : uint8_t { kRemaining = 1, kTableSize };

constexpr int64_t kAnyExtent = -1;
constexpr int64_t kMaxFixedExtent = 4;
constexpr size_t kMaxTupleItems = 24;
constexpr int kMaxRank = 8;
constexpr int kFullAlignment = 8;  // Enough for every kind.
// Ranges within this limit can be counted and stepped through without overflow.
constexpr int64_t kRangeLimit = int64_t{1} << 61;

// A type without the types of its items.
struct TypeHead {
  Form form = Form::kObject;
  Kinds kinds = 0;  // Of a scalar, or the one dtype of an array.
  // A kConstant's value, a kObject's exact type if known, or a kMethod's name or descriptor.
  // A kTableIterator's Python type. For records, their dtype as InternRecordDtype gives it.
  // For a kInstance or a kSuper, the instance's class.
  PyObject* constant = nullptr;
  bool maybe_unbound = false;  // Of a kObject.
  // The origin is the Python object that a value was unboxed from or boxed to, which keeps its
  // identity. Where the part exists it may still be null.
  bool has_origin = false;
  bool boxed = false;      // The origin is known to be there, or the array to be its own owner.
  bool writable = false;   // Known to be.
  bool read_only = false;  // A view that is, whatever its owner is.
  Layout layout = Layout::kStrided;
  int unit_axis = ir::kNone;  // An axis whose stride is the item size.
  int alias_set = 0;
  // Of records: see AlignmentOf. A kArray has less only if it is a misaligned field of theirs.
  int alignment = kFullAlignment;
  std::vector<int64_t> extents = {};
  // Of a strided or pending array: ranks its axes by the size of their strides, from 1 for the
  // smallest, with 0 for a stride of 0. Empty if that is not known.
  std::vector<int> paces = {};
  std::vector<InstanceField> fields = {};  // Of a kInstance that is no tuple, one for each item.

  [[nodiscard]] Kind dtype() const { return FirstOf(kinds); }
  [[nodiscard]] int rank() const { return static_cast<int>(extents.size()); }
  bool operator==(const TypeHead&) const = default;
};

struct ValueType : TypeHead {
  std::vector<ValueType> items = {};
  bool operator==(const ValueType&) const = default;
};

inline ValueType ScalarType(Kinds kinds) { return {{.form = Form::kScalar, .kinds = kinds}}; }

// One entry for each part that the form lists; kVoid for a part that this type does without.
// In a union with a float or a complex kind, `real` holds the value of the integer kinds too.
std::vector<ir::Type> PartTypes(const TypeHead& type);
int WordsFor(ir::Type part);
int WordCount(const TypeHead& type);

bool HoldsRecords(const ValueType& type);
// Of one element of a value that views memory.
int ItemSize(const TypeHead& type);
// A power of two that divides the address of every record.
int AlignmentOf(const TypeHead& records);

// An array's paces, whatever its layout.
std::vector<int> PacesOf(const TypeHead& array);
// Renumbers sizes from 1 in their order, keeping 0. Empty if one is negative, or two are equal.
std::vector<int> Ranked(std::span<const int64_t> sizes);

// The least type that holds the values of both.
ValueType Join(const ValueType& a, const ValueType& b);
std::string Describe(const ValueType& type);

}  // namespace seamjit::interp
