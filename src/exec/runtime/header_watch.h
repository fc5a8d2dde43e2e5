// Notices when Python reshapes, retypes or moves an array whose header machine code holds.
#pragma once

#include <algorithm>
#include <vector>

#include "interp/boxing.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec {

class HeaderWatch {
 public:
  void Clear() {
    arrays_.clear();
    extents_and_strides_.clear();
    records_.clear();
  }

  // `viewer` is an ndarray or an np.void, which outlives the watch. A record's dtype is kept.
  void Add(PyObject* viewer, interp::FormerDtypes& former_dtypes);

  [[nodiscard]] bool SeesNoChange() const {
    const npy_intp* next = extents_and_strides_.data();
    for (const Header& header : arrays_) {
      PyArrayObject* array = header.array;
      if (PyArray_NDIM(array) != header.rank || PyArray_DATA(array) != header.data ||
          PyArray_DESCR(array) != header.dtype || PyArray_FLAGS(array) != header.flags) {
        return false;
      }
#pragma GCC unroll 1
      for (int axis = 0; axis < header.rank; ++axis, next += 2) {
        if (PyArray_DIM(array, axis) != next[0] || PyArray_STRIDE(array, axis) != next[1])
          return false;
      }
    }
    return records_.empty() || RecordsAreUnchanged();
  }

 private:
  struct Header {
    PyArrayObject* array;
    void* data;
    PyArray_Descr* dtype;
    int rank;
    int flags;
  };
  struct Records {
    PyObject* viewer;
    PyObject* dtype;
    PyObject* interned_dtype;  // This one changes when fields are renamed.
    int flags;
    bool operator==(const Records&) const = default;
  };

  static Records RecordsOf(PyObject* viewer);
  [[nodiscard]] bool RecordsAreUnchanged() const;

  std::vector<Header> arrays_;
  std::vector<npy_intp> extents_and_strides_;
  std::vector<Records> records_;
};

}  // namespace seamjit::exec
