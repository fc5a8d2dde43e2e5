// Tests for the exact types whose behaviour is known. A subclass may override anything.
#pragma once

#include <cmath>

#include "interp/python.h"

namespace seamjit::interp::harmless {

inline bool IsPythonInteger(PyObject* object) {
  return PyLong_CheckExact(object) || PyBool_Check(object);
}

inline bool IsPythonReal(PyObject* object) {
  return PyFloat_CheckExact(object) || IsPythonInteger(object);
}

// Python's own numbers, strings and None.
inline bool IsPlain(PyObject* object) {
  return IsPythonReal(object) || PyUnicode_CheckExact(object) || PyComplex_CheckExact(object) ||
         object == Py_None;
}

inline bool IsFloat64(PyObject* object) { return Py_IS_TYPE(object, &PyDoubleArrType_Type); }
inline bool IsFloat32(PyObject* object) { return Py_IS_TYPE(object, &PyFloatArrType_Type); }
inline bool IsNumPyBool(PyObject* object) { return Py_IS_TYPE(object, &PyBoolArrType_Type); }

inline bool IsNumPyInteger(PyObject* object) {
  const PyTypeObject* type = Py_TYPE(object);
  return (type->tp_base == &PySignedIntegerArrType_Type ||
          type->tp_base == &PyUnsignedIntegerArrType_Type) &&
         (type->tp_flags & Py_TPFLAGS_HEAPTYPE) == 0 && type != &PyTimedeltaArrType_Type;
}

inline bool IsNumPyReal(PyObject* object) {
  return IsFloat64(object) || IsNumPyInteger(object) || IsNumPyBool(object) || IsFloat32(object);
}

inline bool IsIndex(PyObject* object) {
  return PyLong_CheckExact(object) || IsNumPyInteger(object);
}

// A Python int or bool that a double holds exactly.
inline bool IsSmallInteger(PyObject* object) {
  if (!IsPythonInteger(object)) return false;
  constexpr int64_t kLimit = int64_t{1} << 53U;
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0 && -kLimit <= value && value <= kLimit;
}

// A number that becomes a float64 with no warning.
inline bool FitsFloat64(PyObject* object) {
  return PyFloat_CheckExact(object) || IsFloat64(object) || IsSmallInteger(object) ||
         IsNumPyInteger(object) || IsNumPyBool(object);
}

inline bool FitsFloat32(PyObject* object) {
  if (!PyFloat_CheckExact(object) && !IsFloat64(object)) {
    return IsFloat32(object) || IsSmallInteger(object);
  }
  const double size = std::fabs(PyFloat_AS_DOUBLE(object));
  return size == 0 || (std::isgreater(size, 1e-37) && std::isless(size, 1e38));
}

inline PyArrayObject* AsArray(PyObject* object) { return reinterpret_cast<PyArrayObject*>(object); }

inline bool IsNumericArray(PyObject* object) {
  return PyArray_CheckExact(object) && PyTypeNum_ISNUMBER(PyArray_TYPE(AsArray(object)));
}

inline bool IsListOrTuple(PyObject* object) {
  return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

inline bool IsBuiltinContainer(PyObject* object) {
  return IsListOrTuple(object) || PyDict_CheckExact(object) || PyAnySet_CheckExact(object) ||
         PyUnicode_CheckExact(object) || PyRange_Check(object);
}

// Whether its holder can drop it without running a finaliser.
inline bool IsSafeToDrop(PyObject* object) {
  return Py_REFCNT(object) > 1 || IsPlain(object) || IsNumPyReal(object);
}

// The result of a store, from the status that CPython gave.
inline PyObject* NoneUnlessFailed(int status) { return status < 0 ? nullptr : Py_NewRef(Py_None); }

inline PyObject* BoolUnlessFailed(int status) {
  return status < 0 ? nullptr : Py_NewRef(status != 0 ? Py_True : Py_False);
}

}  // namespace seamjit::interp::harmless
