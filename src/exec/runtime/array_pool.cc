#include "exec/runtime/array_pool.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "interp/layout/object_layout.h"

namespace seamjit::exec {
namespace {

constexpr int64_t kLargeBytes = int64_t{16} * 1024;
// Fresh pages are zero already, and only cost something if they are used.
constexpr int64_t kLazyZeroBytes = int64_t{4} << 20;

struct Spare {
  PyArrayObject* array;
  int64_t bytes;
  int rank;
};

std::array<Spare, 32> spares;  // Oldest first.
size_t spare_count = 0;
size_t large_count = 0;

PyArrayObject* Remove(size_t index) {
  const Spare spare = spares[index];
  std::copy(spares.begin() + index + 1, spares.begin() + spare_count--, spares.begin() + index);
  large_count -= spare.bytes >= kLargeBytes ? 1 : 0;
  return spare.array;
}

// A program may give NumPy an allocator of its own, which is kept in a context variable.
bool UsesDefaultHandler() {
  if (PyThreadState_Get()->context == nullptr) return true;
  const py::object handler = Steal(PyDataMem_GetHandler());
  if (!handler) PyErr_Clear();
  return handler.ptr() == PyDataMem_DefaultHandler;
}

// Frees the oldest large spares, until they add up to `bytes`.
void FreeLarge(int64_t bytes) {
  for (size_t i = 0; large_count > 0 && bytes > 0;) {
    if (spares[i].bytes < kLargeBytes) {
      ++i;
    } else {
      bytes -= spares[i].bytes;
      Py_DECREF(Remove(i));
    }
  }
}

}  // namespace

PyObject* TakeArray(interp::Kind dtype, int rank, const npy_intp* extents, const npy_intp* strides,
                    bool zeroed) {
  int64_t bytes = InfoOf(dtype).size;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0 || __builtin_mul_overflow(bytes, extents[axis], &bytes)) return nullptr;
  }
  auto* descriptor = reinterpret_cast<PyArray_Descr*>(Py_NewRef(InfoOf(dtype).dtype));
  const bool wants_fresh_pages = zeroed && bytes >= kLazyZeroBytes;
  PyArrayObject* array = nullptr;
  const bool may_reuse = !wants_fresh_pages && UsesDefaultHandler();
  for (size_t i = spare_count; i-- > 0 && array == nullptr && may_reuse;) {
    if (spares[i].bytes == bytes && spares[i].rank == rank) array = Remove(i);
  }
  if (array != nullptr) {
    interp::ResetHeader(array, descriptor, extents, strides);
  } else {
    if (bytes >= kLargeBytes) FreeLarge(bytes);
    PyObject* fresh = wants_fresh_pages ? PyArray_Zeros(rank, extents, descriptor, 0)
                                        : PyArray_NewFromDescr(
                                              &PyArray_Type, descriptor, rank, extents,
                                              bytes != 0 ? strides : nullptr, nullptr, 0, nullptr);
    if (fresh == nullptr) {
      PyErr_Clear();
      return nullptr;
    }
    array = reinterpret_cast<PyArrayObject*>(fresh);
    if (wants_fresh_pages) {
      interp::ResetHeader(array, reinterpret_cast<PyArray_Descr*>(Py_NewRef(descriptor)), extents,
                          strides);
    }
  }
  if (zeroed && !wants_fresh_pages) std::memset(PyArray_DATA(array), 0, bytes);
  return reinterpret_cast<PyObject*>(array);
}

bool TryRecycle(PyObject* object) {
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  if (!PyArray_CheckExact(object) || !interp::IsUnobservedOwner(array) ||
      interp::KindOfDtype(PyArray_DESCR(array)) == interp::kOtherKind) {
    return false;
  }
  int64_t bytes = PyArray_ITEMSIZE(array);
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) bytes *= PyArray_DIM(array, axis);
  if (bytes == 0) return false;
  if (spare_count == spares.size()) Py_DECREF(Remove(0));
  spares[spare_count++] = {array, bytes, PyArray_NDIM(array)};
  large_count += bytes >= kLargeBytes ? 1 : 0;
  return true;
}

void TrimArrayPool() {
  if (large_count > 0) FreeLarge(INT64_MAX);
}

}  // namespace seamjit::exec
