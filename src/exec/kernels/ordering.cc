#include "exec/kernels/ordering.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "exec/kernels/argument_reader.h"
#include "interp/kinds.h"

namespace seamjit::exec {
namespace {

constexpr int64_t kWorkPerOrderedItem = 8;

PyArrayObject* ArrayIn(const py::object& object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

// A header over memory that the caller keeps alive. Null if it cannot be made.
py::object BorrowArray(interp::Kind dtype, int64_t rank, void* data, const int64_t* extents,
                       const int64_t* strides) {
  return py::reinterpret_steal<py::object>(PyArray_NewFromDescr(
      &PyArray_Type, reinterpret_cast<PyArray_Descr*>(Py_NewRef(InfoOf(dtype).dtype)),
      static_cast<int>(rank), reinterpret_cast<const npy_intp*>(extents),
      reinterpret_cast<const npy_intp*>(strides), data, NPY_ARRAY_WRITEABLE, nullptr));
}

py::object BorrowArray(ArgumentReader& reader) {
  const auto dtype = reader.Choice<interp::Kind>();
  const int64_t rank = reader.Integer();
  char* data = reader.Pointer();
  const int64_t* extents = reader.Integers(rank);
  return BorrowArray(dtype, rank, data, extents, reader.Integers(rank));
}

py::object BorrowPlace(int64_t& place) {
  return BorrowArray(interp::kInt64, 0, &place, nullptr, nullptr);
}

int64_t LeaveToNumPy() {
  PyErr_Clear();
  return kKernelFailed;
}

// Takes over a new array of indices, or null.
int64_t DeliverIndices(PyObject* made, char* target) {
  const auto indices = py::reinterpret_steal<py::object>(made);
  if (!indices || !PyArray_IS_C_CONTIGUOUS(ArrayIn(indices))) return LeaveToNumPy();
  std::memcpy(target, PyArray_DATA(ArrayIn(indices)), PyArray_NBYTES(ArrayIn(indices)));
  return kWorkPerOrderedItem * PyArray_SIZE(ArrayIn(indices));
}

template <typename T>
int64_t BisectElements(const char* data, int64_t length, int64_t stride, bool is_right, T key) {
  // NaNs sort last.
  const auto less = [](T a, T b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  int64_t low = 0;
  for (int64_t high = length; low < high;) {
    const int64_t middle = low + ((high - low) / 2);
    const T item = *reinterpret_cast<const T*>(data + (middle * stride));
    const bool is_after = is_right ? !less(key, item) : less(item, key);
    low = is_after ? middle + 1 : low;
    high = is_after ? high : middle;
  }
  return low;
}

}  // namespace

int64_t OrderKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const py::object borrowed = BorrowArray(reader);
  const auto ordering = reader.Choice<Ordering>();
  const auto axis = static_cast<int>(reader.Integer());
  int64_t place = reader.Integer();
  char* target = reader.Pointer();
  const bool partitions = ordering == Ordering::kPartition;
  const py::object kth = partitions ? BorrowPlace(place) : py::object();
  if (!borrowed || (partitions && !kth)) return LeaveToNumPy();
  PyArrayObject* array = ArrayIn(borrowed);
  const NPY_SORTKIND kind = ordering == Ordering::kStableSort ? NPY_STABLESORT : NPY_QUICKSORT;
  if (target != nullptr) {
    return DeliverIndices(partitions
                              ? PyArray_ArgPartition(array, ArrayIn(kth), axis, NPY_INTROSELECT)
                              : PyArray_ArgSort(array, axis, kind),
                          target);
  }
  const int status = partitions ? PyArray_Partition(array, ArrayIn(kth), axis, NPY_INTROSELECT)
                                : PyArray_Sort(array, axis, kind);
  return status < 0 ? LeaveToNumPy() : kWorkPerOrderedItem * PyArray_SIZE(array);
}

int64_t SearchSortedKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const py::object sorted = BorrowArray(reader);
  const py::object keys = BorrowArray(reader);
  if (!sorted || !keys) return LeaveToNumPy();
  const auto side = reader.Choice<NPY_SEARCHSIDE>();
  return DeliverIndices(PyArray_SearchSorted(ArrayIn(sorted), keys.ptr(), side, nullptr),
                        reader.Pointer());
}

int64_t BisectKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const bool is_float = reader.Choice<interp::Kind>() == interp::kFloat64;
  const char* data = reader.Pointer();
  const int64_t length = reader.Integer();
  const int64_t stride = reader.Integer();
  const bool is_right = reader.Choice<NPY_SEARCHSIDE>() == NPY_SEARCHRIGHT;
  words[0].integer = is_float ? BisectElements(data, length, stride, is_right, reader.Real())
                              : BisectElements(data, length, stride, is_right, reader.Integer());
  return kWorkPerOrderedItem;
}

int64_t QuantileKernel(interp::Word* words) {
  ArgumentReader reader(words);
  const py::object borrowed = BorrowArray(reader);
  const bool is_median = reader.Integer() != 0;
  const double fraction = reader.Real();
  const double limit = reader.Real();
  auto* target = reader.Pointer<double>();
  if (!borrowed || !(fraction >= 0 && fraction <= 1)) return LeaveToNumPy();
  PyArrayObject* array = ArrayIn(borrowed);
  const std::span items(static_cast<double*>(PyArray_DATA(array)), PyArray_SIZE(array));
  const int axis = PyArray_NDIM(array) - 1;
  const int64_t length = PyArray_DIM(array, axis);
  const double position = static_cast<double>(length - 1) * fraction;
  auto place = static_cast<int64_t>(position);
  const double weight = position - static_cast<double>(place);
  const py::object kth = BorrowPlace(place);
  if (!kth || !std::ranges::all_of(items, [=](double item) { return std::abs(item) < limit; }) ||
      PyArray_Partition(array, ArrayIn(kth), axis, NPY_INTROSELECT) < 0) {
    return LeaveToNumPy();
  }
  for (int64_t start = 0; start < std::ssize(items); start += length) {
    const std::span row = items.subspan(start, length);
    const double low = row[place];
    const double high = weight == 0 ? low : std::ranges::min(row.subspan(place + 1));
    const double result = is_median      ? (low + high) / 2
                          : weight < 0.5 ? low + ((high - low) * weight)
                                         : high - ((high - low) * (1 - weight));
    // The sign of a zero would depend on how ties fell.
    const auto is_negative_zero = [](double item) { return item == 0 && std::signbit(item); };
    if (result == 0 && std::ranges::any_of(row, is_negative_zero)) return kKernelFailed;
    *target++ = result;
  }
  return kWorkPerOrderedItem * std::ssize(items);
}

}  // namespace seamjit::exec
