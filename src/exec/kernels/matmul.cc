#include "exec/kernels/matmul.h"

#include <array>
#include <optional>

#include "exec/kernels/eigen_loader.h"

namespace seamjit::exec {
namespace {

// Limits, in multiplications. Past them NumPy's BLAS wins, by spreading the work over threads.
constexpr double kMaxMatrixProduct = 1e6;
constexpr double kMaxVectorProduct = 2.5e5;
// Other Python threads run during a product of this many multiplications.
constexpr double kReleaseGilFrom = 2e5;

PyArrayObject* AsOperand(PyObject* object) {
  if (!PyArray_CheckExact(object)) return nullptr;
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  const int rank = PyArray_NDIM(array);
  const bool suits = (rank == 1 || rank == 2) && PyArray_ISBEHAVED_RO(array) &&
                     PyDataType_METADATA(PyArray_DESCR(array)) == nullptr;
  return suits ? array : nullptr;
}

// A vector is a row on the left of a product, and a column on its right.
template <typename Scalar>
MatrixView<Scalar> ViewOf(PyArrayObject* array, bool is_left) {
  const auto* data = static_cast<const Scalar*>(PyArray_DATA(array));
  const npy_intp* shape = PyArray_DIMS(array);
  const auto step = [&](int axis) {
    return PyArray_STRIDE(array, axis) / npy_intp{sizeof(Scalar)};
  };
  if (PyArray_NDIM(array) == 2) return {data, shape[0], shape[1], step(0), step(1)};
  if (is_left) return {data, 1, shape[0], 0, step(0)};
  return {data, shape[0], 1, step(0), 0};
}

// NumPy makes a matrix times its own transpose exactly symmetric, in half the time.
template <typename Scalar>
bool IsGramProduct(const MatrixView<Scalar>& a, const MatrixView<Scalar>& b) {
  return a.data == b.data && a.rows > 1 && a.rows == b.columns && a.row_step == b.column_step &&
         a.column_step == b.row_step;
}

template <typename Scalar>
PyObject* Multiply(PyArrayObject* left, PyArrayObject* right,
                   MatMulKernel<Scalar> EigenTable::* kernel) {
  const MatrixView<Scalar> a = ViewOf<Scalar>(left, true);
  const MatrixView<Scalar> b = ViewOf<Scalar>(right, false);
  const double work =
      static_cast<double>(a.rows) * static_cast<double>(a.columns) * static_cast<double>(b.columns);
  const double limit = a.rows == 1 || b.columns == 1 ? kMaxVectorProduct : kMaxMatrixProduct;
  if (a.columns != b.rows || work == 0 || work > limit || IsGramProduct(a, b)) return nullptr;
  const EigenTable* table = EigenKernels();
  if (table == nullptr) return nullptr;
  const auto run = [&](Scalar* out) {
    std::optional<py::gil_scoped_release> released;
    if (work >= kReleaseGilFrom) released.emplace();
    return (table->*kernel)(a, b, out);
  };

  std::array<npy_intp, 2> shape = {};
  int rank = 0;
  if (PyArray_NDIM(left) == 2) shape[rank++] = a.rows;
  if (PyArray_NDIM(right) == 2) shape[rank++] = b.columns;
  py::object result;
  if (rank == 0) {
    Scalar sum = 0;
    if (!run(&sum)) return nullptr;
    result = Steal(PyArray_Scalar(&sum, PyArray_DESCR(left), nullptr));
  } else {
    result = Steal(PyArray_SimpleNew(rank, shape.data(), PyArray_TYPE(left)));
    auto* array = reinterpret_cast<PyArrayObject*>(result.ptr());
    if (result && !run(static_cast<Scalar*>(PyArray_DATA(array)))) return nullptr;
  }
  if (!result) PyErr_Clear();  // Out of memory: NumPy will say so itself.
  return result.release().ptr();
}

}  // namespace

PyObject* TryMatMul(PyObject* a, PyObject* b) {
  PyArrayObject* left = AsOperand(a);
  PyArrayObject* right = AsOperand(b);
  if (left == nullptr || right == nullptr || PyArray_TYPE(left) != PyArray_TYPE(right)) {
    return nullptr;
  }
  switch (PyArray_TYPE(left)) {
    case NPY_FLOAT:
      return Multiply<float>(left, right, &EigenTable::matmul_f32);
    case NPY_DOUBLE:
      return Multiply<double>(left, right, &EigenTable::matmul_f64);
    default:
      return nullptr;
  }
}

}  // namespace seamjit::exec
