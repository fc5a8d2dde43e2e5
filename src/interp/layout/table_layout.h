// How CPython lays out its hash tables, the dicts and sets, and their iterators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "interp/layout/object_layout.h"

namespace seamjit::interp {

// A dict's keys: this header, the indices, then the entries.
struct DictKeys {
  struct Entry {
    Py_hash_t hash;
    PyObject* key;
    PyObject* value;
  };
  // Of a dict whose keys are all exact strs, which hold their own hashes.
  struct StringEntry {
    PyObject* key;
    PyObject* value;
  };
  static constexpr int64_t kEmpty = -1;

  static DictKeys& Of(PyObject* dict) {
    return *reinterpret_cast<DictKeys*>(reinterpret_cast<PyDictObject*>(dict)->ma_keys);
  }
  [[nodiscard]] bool HasOnlyStrings() const { return kind != 0; }
  [[nodiscard]] size_t Mask() const { return (size_t{1} << log2_size) - 1; }
  // Negative where there is no entry.
  [[nodiscard]] int64_t IndexAt(size_t bucket) const {
    if (log2_size < 8) return reinterpret_cast<const int8_t*>(this + 1)[bucket];
    if (log2_size < 16) return reinterpret_cast<const int16_t*>(this + 1)[bucket];
    if (log2_size < 32) return reinterpret_cast<const int32_t*>(this + 1)[bucket];
    return reinterpret_cast<const int64_t*>(this + 1)[bucket];
  }
  template <typename AnyEntry>
  AnyEntry* Entries() {
    return reinterpret_cast<AnyEntry*>(reinterpret_cast<char*>(this + 1) +
                                       (size_t{1} << log2_index_bytes));
  }

  Py_ssize_t references;
  uint8_t log2_size;
  uint8_t log2_index_bytes;
  uint8_t kind;
  uint32_t version;
  Py_ssize_t usable;
  Py_ssize_t entry_count;
};

// The probe sequences.
constexpr unsigned kPerturbShift = 5;
constexpr size_t kLinearSetProbes = 9;

namespace offsets {
constexpr int64_t kDictSize = offsetof(PyDictObject, ma_used);
// Null unless the dict is an instance's, and shares its keys with others.
constexpr int64_t kDictSplitValues = offsetof(PyDictObject, ma_values);
constexpr int64_t kValueAfterKey = sizeof(PyObject*);
constexpr int64_t kViewedDict = sizeof(PyObject);
constexpr int64_t kSetSize = offsetof(PySetObject, used);
}  // namespace offsets

inline bool IsSplit(PyObject* dict) {
  return reinterpret_cast<PyDictObject*>(dict)->ma_values != nullptr;
}

// Whether an exact int is this one, as far as that is quick to tell.
inline bool IsOneDigit(PyObject* integer, int64_t value) {
  const auto* fields = reinterpret_cast<const char*>(integer);
  const int64_t header = *reinterpret_cast<const int64_t*>(fields + offsets::kIntHeader);
  const int64_t sign = kIntHeaderIsTagged ? 1 - (header & 3) : header;
  const bool is_short = kIntHeaderIsTagged ? header < 16 : header >= -1 && header <= 1;
  return is_short &&
         sign * *reinterpret_cast<const uint32_t*>(fields + offsets::kIntDigits) == value;
}

// Of a defaultdict. Borrowed, or null.
inline PyObject* DefaultFactoryOf(PyObject* dict) {
  return *reinterpret_cast<PyObject**>(reinterpret_cast<PyDictObject*>(dict) + 1);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// Whether changing the dict would call a watcher, which may do anything.
inline bool HasWatchers([[maybe_unused]] PyObject* dict) {
#if PY_VERSION_HEX >= 0x030E0000
  return (reinterpret_cast<PyDictObject*>(dict)->_ma_watcher_tag & 0xffU) != 0;
#elif PY_VERSION_HEX >= 0x030C0000
  return (reinterpret_cast<PyDictObject*>(dict)->ma_version_tag & 0xffU) != 0;
#else
  return false;
#endif
}

// Gives a dict without watchers a version that it never had. CPython's counter is private, so this
// one counts in the half of the range that it never reaches.
inline void RenewVersion([[maybe_unused]] PyObject* dict) {
#if PY_VERSION_HEX < 0x030E0000
  constexpr uint64_t kAboveFlags = uint64_t{1} << 12U;
  static uint64_t latest = uint64_t{1} << 63U;
  reinterpret_cast<PyDictObject*>(dict)->ma_version_tag = latest += kAboveFlags;
#endif
}
#pragma GCC diagnostic pop

// An iterator over a set, or over a dict's keys, values or items.
struct TableCursor {
  PyObject* table;
  Py_ssize_t position;
  Py_ssize_t remaining;
  Py_ssize_t size;  // Of the table, when the iterator was made.
};
// Nothing for any other object, for an exhausted iterator, and for one over a split dict.
std::optional<TableCursor> CursorOf(PyObject* iterator);
py::object NewTableIterator(PyObject* type, const TableCursor& cursor);

// Whether the running interpreter agrees with all of this. If not, tables are left to it.
bool KnowsTableLayout();
void CheckTableLayout();
PyTypeObject* DefaultDictType();

}  // namespace seamjit::interp
