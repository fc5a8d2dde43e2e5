// Where each version of CPython keeps the attributes of an instance. Checked at import.
//
// Until something asks for its __dict__, an instance has only an array of values, in the order of
// the keys that its class holds for all of them.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

template <typename T>
T& FieldAt(void* base, int64_t offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(base) + offset);
}

enum class ValuesPlace : uint8_t {
  kBehindPointer,  // At kValuesPointer, which is null once there is a dict.
  kBehindTag,      // One past kDictPointer's content, whose low bit is clear once there is a dict.
  kInside,         // After the object's own fields and a header, while kDictPointer is null.
};
constexpr ValuesPlace kValuesPlace = PY_VERSION_HEX >= 0x030D0000   ? ValuesPlace::kInside
                                     : PY_VERSION_HEX >= 0x030C0000 ? ValuesPlace::kBehindTag
                                                                    : ValuesPlace::kBehindPointer;

namespace offsets {
constexpr int64_t kValuesPointer = -32;
constexpr int64_t kDictPointer = -24;
// In the header of values that lie inside their object.
constexpr int64_t kValuesCapacity = 0;
constexpr int64_t kValuesCount = 1;
constexpr int64_t kValuesAreValid = 3;
constexpr int64_t kValuesHeaderSize = 8;
}  // namespace offsets

// What a `class` statement gives every class. Set at import.
inline destructor python_class_deallocator = nullptr;
inline traverseproc python_class_traverser = nullptr;

inline bool IsWrittenInPython(const PyTypeObject* type) {
  return type->tp_dealloc == python_class_deallocator &&
         (type->tp_traverse == python_class_traverser || type->tp_traverse == nullptr) &&
         (type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) == 0;
}

inline bool MayHaveValues(const PyTypeObject* type) {
#if PY_VERSION_HEX >= 0x030D0000
  return (type->tp_flags & Py_TPFLAGS_INLINE_VALUES) != 0;
#else
  return (type->tp_flags & Py_TPFLAGS_MANAGED_DICT) != 0;
#endif
}

// Null if the instance has none, or has a dict.
inline PyObject** ValuesOf(PyObject* instance) {
  if (!MayHaveValues(Py_TYPE(instance))) return nullptr;
  if constexpr (kValuesPlace == ValuesPlace::kBehindPointer) {
    return FieldAt<PyObject**>(instance, offsets::kValuesPointer);
  }
  char* word = FieldAt<char*>(instance, offsets::kDictPointer);
  if constexpr (kValuesPlace == ValuesPlace::kBehindTag) {
    return (reinterpret_cast<uintptr_t>(word) & 1U) != 0 ? &FieldAt<PyObject*>(word, 1) : nullptr;
  }
  char* header = &FieldAt<char>(instance, Py_TYPE(instance)->tp_basicsize);
  return word == nullptr && header[offsets::kValuesAreValid] != 0
             ? &FieldAt<PyObject*>(header, offsets::kValuesHeaderSize)
             : nullptr;
}

// Of an instance with no values. Borrowed, and null if it has no dict yet.
inline PyObject* DictOf(PyObject* instance) {
  if ((Py_TYPE(instance)->tp_flags & Py_TPFLAGS_MANAGED_DICT) != 0) {
    return FieldAt<PyObject*>(instance, offsets::kDictPointer);
  }
  PyObject** dict = _PyObject_GetDictPtr(instance);
  return dict != nullptr ? *dict : nullptr;
}

// The indices of the values that are filled, in the order of filling, a byte each and counted
// from 1. 0 if there are more than eight.
inline uint64_t PackedInsertionOrder(PyObject** values) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(values);
  const bool is_inside = kValuesPlace == ValuesPlace::kInside;
  const uint8_t* header = bytes - offsets::kValuesHeaderSize;
  const int count = is_inside ? header[offsets::kValuesCount] : bytes[-2];
  uint64_t packed = 0;
  for (int i = count; count <= 8 && i-- > 0;) {
    packed = (packed << 8U) |
             (1U + (is_inside ? bytes[(header[offsets::kValuesCapacity] * sizeof(PyObject*)) + i]
                              : bytes[-3 - i]));
  }
  return packed;
}

// Records that an empty value has just been filled, which sets its place in the dict's order.
inline void NoteInserted(PyObject** values, int64_t index) {
  auto* bytes = reinterpret_cast<uint8_t*>(values);
  if constexpr (kValuesPlace == ValuesPlace::kInside) {
    uint8_t* header = bytes - offsets::kValuesHeaderSize;
    bytes[(header[offsets::kValuesCapacity] * sizeof(PyObject*)) +
          header[offsets::kValuesCount]++] = index;
  } else {
    const int count = ++bytes[-2];
    bytes[-2 - count] = index;
  }
}

// The index of an interned name among a class's shared keys, or -1. Keys are only ever added.
int64_t SharedKeyIndex(PyTypeObject* type, PyObject* name);
// A word that changes when one is, or null if the class has none.
const void* SharedKeyCountAddress(PyTypeObject* type);

// The value of an interned name in a dict, borrowed. `index` is its shared key's, in `type`.
// Gives the unbound value if the search could run Python.
PyObject* FindInInstanceDict(PyObject* dict, PyTypeObject* type, PyObject* name, int64_t index);

// Throws if this CPython is not laid out as described here.
void LoadInstanceLayout();

}  // namespace seamjit::interp
