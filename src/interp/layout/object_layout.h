// Everything that depends on how one version of CPython or NumPy lays out its objects.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "interp/python.h"

namespace seamjit::interp {

namespace offsets {

constexpr int64_t kReferences = 0;  // Their count's low 32 bits.
constexpr int64_t kType = offsetof(PyObject, ob_type);
constexpr int64_t kSize = offsetof(PyVarObject, ob_size);
// Of a float, a complex number and every NumPy scalar.
constexpr int64_t kNumber = sizeof(PyObject);
static_assert(kNumber == offsetof(PyFloatObject, ob_fval));
static_assert(kNumber == offsetof(PyComplexObject, cval));
static_assert(kNumber == offsetof(PyCDoubleScalarObject, obval));
constexpr int64_t kCellContent = offsetof(PyCellObject, ob_ref);
constexpr int64_t kListItems = offsetof(PyListObject, ob_item);
constexpr int64_t kTupleItems = offsetof(PyTupleObject, ob_item);
constexpr int64_t kFunctionCode = offsetof(PyFunctionObject, func_code);
constexpr int64_t kFunctionGlobals = offsetof(PyFunctionObject, func_globals);
constexpr int64_t kFunctionClosure = offsetof(PyFunctionObject, func_closure);
constexpr int64_t kFunctionDefaults = offsetof(PyFunctionObject, func_defaults);
constexpr int64_t kFunctionKeywordDefaults = offsetof(PyFunctionObject, func_kwdefaults);
// A context's immutable mapping follows its link to the previous context.
constexpr int64_t kContextVariables = sizeof(PyObject) + sizeof(PyObject*);

constexpr int64_t kArrayData = offsetof(PyArrayObject_fields, data);
constexpr int64_t kArrayRank = offsetof(PyArrayObject_fields, nd);
constexpr int64_t kArrayShape = offsetof(PyArrayObject_fields, dimensions);
constexpr int64_t kArrayStrides = offsetof(PyArrayObject_fields, strides);
constexpr int64_t kArrayDtype = offsetof(PyArrayObject_fields, descr);
constexpr int64_t kArrayFlags = offsetof(PyArrayObject_fields, flags);

// An int is a header word and then its digits.
constexpr int64_t kIntHeader = sizeof(PyObject);
constexpr int64_t kIntDigits = kIntHeader + 8;
static_assert(PyLong_SHIFT == 30);

}  // namespace offsets

// From 3.12 the header is `digits << 3 | (1 - sign)`. Before, it is `digits * sign`.
constexpr bool kIntHeaderIsTagged = PY_VERSION_HEX >= 0x030C0000;

constexpr bool kHasImmortals = PY_VERSION_HEX >= 0x030C0000;

// An instance of _random.Random. Its draws are compared with CPython's before they are used.
struct MersenneTwister {
  PyObject header;
  int index;
  std::array<uint32_t, 624> state;
};

// Every ctypes object starts with the address of its value, which for a function is a pointer.
inline void* CFunctionIn(PyObject* function) { return **reinterpret_cast<void***>(function + 1); }

// NumPy's private mark on the results of broadcast_arrays.
constexpr unsigned kArrayWarnsOnWrite = 1U << 31U;

// The value of an int, if it has no more than one digit.
inline std::optional<int64_t> OneDigitValue(PyObject* integer) {
  const auto* header =
      reinterpret_cast<const int64_t*>(reinterpret_cast<char*>(integer) + offsets::kIntHeader);
  if (kIntHeaderIsTagged ? *header >= 2 << 3 : std::abs(*header) > 1) return std::nullopt;
  return (kIntHeaderIsTagged ? 1 - (*header & 3) : *header) *
         *reinterpret_cast<const uint32_t*>(header + 1);
}

inline size_t BitLength(PyObject* integer) { return _PyLong_NumBits(integer); }

// Gives an int that nothing else holds another value, unless it lacks the room or CPython keeps one
// object for that value.
inline bool TryOverwriteInt(PyObject* integer, int64_t value) {
  auto* header = reinterpret_cast<int64_t*>(reinterpret_cast<char*>(integer) + offsets::kIntHeader);
  const uint64_t size = value < 0 ? -static_cast<uint64_t>(value) : value;
  const int64_t digits = (size >> PyLong_SHIFT) == 0 ? 1 : 2;
  const int64_t room = kIntHeaderIsTagged ? *header >> 3 : std::abs(*header);
  constexpr uint64_t kLargestShared = 1024;
  if (size <= kLargestShared || (size >> (2 * PyLong_SHIFT)) != 0 || digits > room) return false;
  auto* out = reinterpret_cast<uint32_t*>(header + 1);
  out[digits - 1] = static_cast<uint32_t>(size >> PyLong_SHIFT);
  out[0] = static_cast<uint32_t>(size & PyLong_MASK);
  const int64_t sign = value < 0 ? -1 : 1;
  *header = kIntHeaderIsTagged ? (digits << 3) | (1 - sign) : digits * sign;
  return true;
}

// A word that changes whenever the class or one of its bases does, or null. A lookup must come
// first.
inline const void* ClassVersionAddress(const PyTypeObject* type) {
  static_assert(offsetof(PyTypeObject, tp_version_tag) % 8 == 0);
  return type->tp_version_tag != 0 ? &type->tp_version_tag : nullptr;
}

// Whether the array owns its memory, in NumPy's usual way, and only the caller knows of it.
inline bool IsUnobservedOwner(PyArrayObject* array) {
  const auto& fields = *reinterpret_cast<PyArrayObject_fields*>(array);
  return Py_REFCNT(array) == 1 && PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA | NPY_ARRAY_ALIGNED) &&
         fields.base == nullptr && fields.weakreflist == nullptr &&
         fields._buffer_info == nullptr && fields.mem_handler == PyDataMem_DefaultHandler;
}

// Gives such an array another dtype, which it steals, and another shape of the same rank and bytes.
inline void ResetHeader(PyArrayObject* array, PyArray_Descr* dtype, const npy_intp* extents,
                        const npy_intp* strides) {
  auto& fields = *reinterpret_cast<PyArrayObject_fields*>(array);
  Py_SETREF(fields.descr, dtype);
  for (int axis = 0; axis < fields.nd; ++axis) {
    fields.dimensions[axis] = extents[axis];
    fields.strides[axis] = strides[axis];
  }
  fields.flags |= NPY_ARRAY_WRITEABLE | NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_F_CONTIGUOUS;
  if (fields.nd > 1) PyArray_UpdateFlags(array, NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_F_CONTIGUOUS);
}

// How many more Python frames fit under the recursion limit.
inline int RecursionHeadroom() {
#if PY_VERSION_HEX >= 0x030C0000
  return PyThreadState_Get()->py_recursion_remaining;
#else
  return PyThreadState_Get()->recursion_remaining;
#endif
}

// A number that changes whenever the dict does, or null where CPython keeps none.
inline const uint64_t* VersionAddress([[maybe_unused]] PyObject* dict) {
#if PY_VERSION_HEX >= 0x030E0000
  return nullptr;
#else
  // From 3.13, setting an attribute leaves the version of the instance's dict as it was.
  if (PY_VERSION_HEX >= 0x030D0000 && reinterpret_cast<PyDictObject*>(dict)->ma_values != nullptr)
    return nullptr;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return &reinterpret_cast<PyDictObject*>(dict)->ma_version_tag;
#pragma GCC diagnostic pop
#endif
}

// The same number, or 0.
inline uint64_t VersionOf(PyObject* dict) {
  const uint64_t* version = VersionAddress(dict);
  return version != nullptr ? *version : 0;
}

// This thread's state if it holds the GIL, and otherwise some other value.
inline PyThreadState* RunningThread() {
#if PY_VERSION_HEX >= 0x030D0000
  return PyThreadState_GetUnchecked();
#else
  return _PyThreadState_UncheckedGet();
#endif
}

// Enough of an array for unboxing to read. It is no object, and needs no GIL.
inline PyArrayObject_fields HeaderOnly(PyArray_Descr* dtype, void* data, int rank,
                                       const npy_intp* extents_and_strides, bool writable) {
  PyArrayObject_fields header = {};
  header.ob_base.ob_type = &PyArray_Type;
  header.data = static_cast<char*>(data);
  header.nd = rank;
  header.dimensions = const_cast<npy_intp*>(extents_and_strides);
  header.strides = header.dimensions + rank;
  header.descr = dtype;
  header.flags = NPY_ARRAY_ALIGNED | (writable ? NPY_ARRAY_WRITEABLE : 0);
  return header;
}

}  // namespace seamjit::interp
