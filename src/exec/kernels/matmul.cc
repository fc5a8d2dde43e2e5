#include "exec/kernels/matmul.h"

#include <array>

#include "exec/kernels/product.h"

namespace seamjit::exec {
namespace {

PyArrayObject* AsFactor(PyObject* object) {
  if (!PyArray_CheckExact(object)) return nullptr;
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  const int rank = PyArray_NDIM(array);
  const bool suits = (rank == 1 || rank == 2) && PyArray_ISBEHAVED_RO(array) &&
                     In(interp::KindOfDtype(PyArray_DESCR(array)), interp::kFloats);
  return suits ? array : nullptr;
}

}  // namespace

PyObject* TryMatMul(PyObject* a, PyObject* b) {
  PyArrayObject* left = AsFactor(a);
  PyArrayObject* right = AsFactor(b);
  if (left == nullptr || right == nullptr || PyArray_TYPE(left) != PyArray_TYPE(right))
    return nullptr;
  // A vector is a row on the left of a product, and a column on its right.
  const int left_last = PyArray_NDIM(left) - 1;
  const int right_last = PyArray_NDIM(right) - 1;
  if (PyArray_DIM(left, left_last) != PyArray_DIM(right, 0)) return nullptr;
  std::array<npy_intp, 2> shape = {};
  int rank = 0;
  const npy_intp rows = left_last == 0 ? 1 : shape[rank++] = PyArray_DIM(left, 0);
  const npy_intp columns = right_last == 0 ? 1 : shape[rank++] = PyArray_DIM(right, 1);
  py::object result = Steal(PyArray_SimpleNew(rank, shape.data(), PyArray_TYPE(left)));
  if (result) {
    auto* out = reinterpret_cast<PyArrayObject*>(result.ptr());
    const npy_intp size = PyArray_ITEMSIZE(out);
    const Product product = {
        .dtype = interp::KindOfDtype(PyArray_DESCR(out)),
        .rows = rows,
        .depth = PyArray_DIM(right, 0),
        .columns = columns,
        .a = {PyArray_BYTES(left), PyArray_STRIDE(left, 0), PyArray_STRIDE(left, left_last)},
        .b = {PyArray_BYTES(right), PyArray_STRIDE(right, 0), PyArray_STRIDE(right, right_last)},
        .out = {PyArray_BYTES(out), columns * size, size}};
    if (RunProduct(product) == kKernelFailed) return nullptr;
    result = Steal(PyArray_Return(reinterpret_cast<PyArrayObject*>(result.release().ptr())));
  }
  if (!result) PyErr_Clear();  // Out of memory: NumPy will say so itself.
  return result.release().ptr();
}

}  // namespace seamjit::exec
