#include "host/from_python.h"

#include <span>

#include "host/text.h"

namespace seamjit::host {
namespace {

using detail::Shape;
using detail::Word;

PyArrayObject* ArrayIn(py::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

std::string DescribeArray(py::handle dtype, std::span<const int64_t> extents) {
  const auto* descriptor = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
  const std::string element =
      ToUtf8(PyDataType_HASFIELDS(descriptor) ? py::object(dtype.attr("type").attr("__name__"))
                                              : py::str(dtype));
  if (extents.empty()) return "one " + element;
  std::string shape;
  for (const int64_t extent : extents) {
    shape +=
        (shape.empty() ? "" : ", ") + (extent == detail::kAny ? "any" : std::to_string(extent));
  }
  return "an array of " + element + " with shape (" + shape + ")";
}

std::string DescribeWanted(const detail::Type& type) {
  switch (type.shape) {
    case Shape::kText:
      return "a str";
    case Shape::kList:
      return "a list";
    case Shape::kTuple:
      return "a tuple of " + std::to_string(type.items.size());
    case Shape::kArray:
      return DescribeArray(static_cast<PyObject*>(type.dtype), type.extents) +
             (type.writable ? " that C++ can change in place" : "");
    default:
      break;
  }
  const interp::Kind kind = exec::PythonKindOf(type.number);
  if (kind != interp::kInt) return std::string("a ") + InfoOf(kind).name;
  return std::string("an int that fits ") + InfoOf(exec::DtypeKindOf(type.number)).name;
}

std::string DescribeFound(py::handle value) {
  if (PyArray_Check(value.ptr())) {
    const std::span extents(PyArray_DIMS(ArrayIn(value)), PyArray_NDIM(ArrayIn(value)));
    return DescribeArray(value.attr("dtype"), extents) +
           (PyArray_ISWRITEABLE(ArrayIn(value)) ? "" : " that is read-only");
  }
  if (value.is_none() || interp::KindOf(value.ptr()) == interp::kInt) return ToUtf8(py::str(value));
  const std::string type = Py_TYPE(value.ptr())->tp_name;
  const bool has_length = PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
  return has_length ? "a " + type + " of " + std::to_string(py::len(value)) : type;
}

// Whether C++ can use the array's memory as it is.
bool SuitsInPlace(const detail::Type& type, PyArrayObject* array) {
  auto* dtype = static_cast<PyArray_Descr*>(type.dtype);
  if (PyArray_NDIM(array) != type.rank() || !PyArray_EquivTypes(PyArray_DESCR(array), dtype) ||
      reinterpret_cast<uintptr_t>(PyArray_DATA(array)) % type.alignment != 0 ||
      (type.writable && !PyArray_ISWRITEABLE(array))) {
    return false;
  }
  for (int axis = 0; axis < type.rank() && PyArray_SIZE(array) != 0; ++axis) {
    const int64_t stride = PyArray_STRIDE(array, axis);
    const int64_t size = PyArray_ITEMSIZE(array);
    const bool suits = axis == type.unit_axis ? stride == size : stride > 0 && stride % size == 0;
    if (!suits && PyArray_DIM(array, axis) != 1) return false;
  }
  return true;
}

// NumPy would copy a number into every field, and match another struct's fields by position.
bool IsRecordOrTuple(py::handle value, py::handle dtype) {
  return PyTuple_Check(value.ptr()) ||
         (PyArray_IsScalar(value.ptr(), Void) && dtype.equal(py::object(value.attr("dtype"))));
}

}  // namespace

void FromPython::Refuse(PyObject* error, const detail::Type& wanted, py::handle value) const {
  PyErr_Clear();
  const std::string message =
      subject_() + " must be " + DescribeWanted(wanted) + ", not " + DescribeFound(value);
  py::set_error(error, message.c_str());
  throw py::error_already_set();
}

void FromPython::ReadNumber(const detail::Type& type, py::handle value, Word* words) const {
  PyObject* object = value.ptr();
  const interp::Kind kind = exec::PythonKindOf(type.number);
  const bool is_complex = PyComplex_Check(object) || PyArray_IsScalar(object, ComplexFloating);
  if ((PyArray_Check(object) && PyArray_NDIM(ArrayIn(value)) != 0) ||
      (is_complex && kind != interp::kComplex) ||
      (kind == interp::kBool && !interp::In(interp::KindOf(object), interp::kBools))) {
    Refuse(PyExc_TypeError, type, value);
  }
  if (kind == interp::kBool) {
    words->integer = PyObject_IsTrue(object);
  } else if (kind == interp::kFloat) {
    words->real = PyFloat_AsDouble(object);
  } else if (kind == interp::kComplex) {
    const Py_complex number = PyComplex_AsCComplex(object);
    words[0].real = number.real;
    words[1].real = number.imag;
  } else if (const py::object integer = Steal(PyNumber_Index(object))) {
    const interp::Kind range = exec::DtypeKindOf(type.number);
    if (integer < py::int_(static_cast<int64_t>(MinOf(range))) ||
        integer > py::int_(static_cast<uint64_t>(MaxOf(range)))) {
      Refuse(PyExc_OverflowError, type, value);
    }
    words->integer = static_cast<int64_t>(PyLong_AsUnsignedLongLongMask(integer.ptr()));
  }
  if (PyErr_Occurred() == nullptr) return;
  if (PyErr_ExceptionMatches(PyExc_TypeError) != 0) Refuse(PyExc_TypeError, type, value);
  throw py::error_already_set();
}

void FromPython::ReadItems(const detail::Type& type, py::handle value, Word* words) {
  if (PySequence_Check(value.ptr()) == 0 || PyUnicode_Check(value.ptr())) {
    Refuse(PyExc_TypeError, type, value);
  }
  const py::tuple items = kept_.emplace_back(py::tuple(Borrow(value.ptr())));
  const bool is_list = type.shape == Shape::kList;
  if (is_list) {
    words[1].integer = static_cast<int64_t>(items.size());
    words[0].pointer = lists_.emplace_back(items.size() * type.items[0].words).data();
    words = lists_.back().data();
  } else if (items.size() != type.items.size()) {
    Refuse(PyExc_ValueError, type, value);
  }
  const std::function<std::string()> whole = subject_;
  for (size_t i = 0; i < items.size(); ++i) {
    const detail::Type& item = type.items[is_list ? 0 : i];
    subject_ = [&] { return "item " + std::to_string(i) + " of " + whole(); };
    Read(item, items[i], std::exchange(words, words + item.words));
  }
  subject_ = whole;
}

// A copy with the right dtype and order. No number changes, but for a float's last digits.
py::object FromPython::Converted(const detail::Type& type, py::handle value) const {
  const py::handle dtype = static_cast<PyObject*>(type.dtype);
  const py::module_ numpy = py::module_::import("numpy");
  const char* order = type.rank() == 2 && type.unit_axis == 0 ? "F" : "C";
  if (type.record != nullptr) {
    const auto is_record = [&](py::handle item) { return IsRecordOrTuple(item, dtype); };
    const bool holds_records = type.rank() == 0
                                   ? is_record(value)
                                   : (PyList_Check(value.ptr()) || PyArray_Check(value.ptr())) &&
                                         std::all_of(value.begin(), value.end(), is_record);
    if (!holds_records) Refuse(PyExc_TypeError, type, value);
    return numpy.attr("array")(value, dtype).attr("copy")();
  }
  const py::object array = numpy.attr("asarray")(value);
  const bool is_integer = PyArray_ISINTEGER(ArrayIn(array)) &&
                          PyDataType_ISINTEGER(static_cast<PyArray_Descr*>(type.dtype));
  if (PyArray_SIZE(ArrayIn(array)) != 0 && !is_integer &&
      !numpy.attr("can_cast")(array.attr("dtype"), dtype, "same_kind").cast<bool>()) {
    Refuse(PyExc_TypeError, type, PyArray_NDIM(ArrayIn(array)) == 0 ? value : py::handle(array));
  }
  py::object converted = array.attr("astype")(dtype, order);
  if (is_integer && !numpy.attr("array_equal")(converted, array).cast<bool>()) {
    Refuse(PyExc_OverflowError, type, array);
  }
  return converted;
}

void FromPython::ReadArray(const detail::Type& type, py::handle value, Word* words) {
  py::object array = Borrow(value.ptr());
  if (PyArray_IsScalar(value.ptr(), Void)) {
    // A view of the record's own memory.
    const auto* record = reinterpret_cast<PyVoidScalarObject*>(value.ptr());
    Py_INCREF(record->descr);
    array = Steal(PyArray_NewFromDescr(
        &PyArray_Type, reinterpret_cast<PyArray_Descr*>(record->descr), 0, nullptr, nullptr,
        record->obval, record->flags & NPY_ARRAY_WRITEABLE, nullptr));
    if (!array) throw py::error_already_set();
  }
  if (!PyArray_Check(array.ptr()) || !SuitsInPlace(type, ArrayIn(array))) {
    if (type.writable) Refuse(PyExc_TypeError, type, value);
    array = Converted(type, value);
  }
  PyArrayObject* header = ArrayIn(kept_.emplace_back(array));
  const int rank = type.rank();
  if (PyArray_NDIM(header) != rank) {
    Refuse(PyExc_ValueError, type, PyArray_NDIM(header) == 0 ? value : py::handle(array));
  }
  words[detail::kArrayData].pointer = PyArray_DATA(header);
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t extent = PyArray_DIM(header, axis);
    if (type.extents[axis] != detail::kAny && type.extents[axis] != extent) {
      Refuse(PyExc_ValueError, type, array);
    }
    words[detail::kArrayExtents + axis].integer = extent;
    // Eigen takes no negative stride, even along an axis where it does not matter.
    words[detail::kArrayExtents + rank + axis].integer = std::abs(PyArray_STRIDE(header, axis));
  }
}

void FromPython::Read(const detail::Type& type, py::handle value, Word* words) {
  switch (type.shape) {
    case Shape::kNothing:
      return;
    case Shape::kNumber:
      return ReadNumber(type, value, words);
    case Shape::kArray:
      return ReadArray(type, value, words);
    case Shape::kText:
      if (!PyUnicode_Check(value.ptr())) Refuse(PyExc_TypeError, type, value);
      words[0].pointer = const_cast<char*>(PyUnicode_AsUTF8AndSize(value.ptr(), &words[1].integer));
      if (words[0].pointer == nullptr) throw py::error_already_set();
      return;
    default:
      return ReadItems(type, value, words);
  }
}

void FromPython::Deliver(const detail::Type& type, py::handle value, detail::Receiver receiver) {
  std::vector<Word> words(type.words);
  Read(type, value, words.data());
  receiver(words.data());
}

}  // namespace seamjit::host
