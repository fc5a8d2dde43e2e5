// CPython, NumPy and pybind11's object wrappers, included the same way everywhere.
#pragma once

#include <pybind11/pybind11.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL seamjit_array_api
#define PY_UFUNC_UNIQUE_SYMBOL seamjit_ufunc_api
#ifndef SEAMJIT_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>
#include <numpy/ufuncobject.h>

namespace seamjit {

namespace py = pybind11;

inline py::object Steal(PyObject* object) { return py::reinterpret_steal<py::object>(object); }
inline py::object Borrow(PyObject* object) { return py::reinterpret_borrow<py::object>(object); }

namespace interp {

// Loads NumPy's C API. Call it once, before anything else in this library.
void Initialise();

// The value of a variable that has none. User code never sees it.
PyObject* Unbound();

}  // namespace interp
}  // namespace seamjit
