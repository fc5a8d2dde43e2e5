// Searches and reductions over built-in containers. Each gives up, with null or kAskPython, at an
// item that could reach user code or warn.
#pragma once

#include <cstdint>

#include "interp/python.h"

namespace seamjit::exec {

constexpr int64_t kAskPython = -2;

// The index of the first equal item, or -1.
int64_t ScanForItem(PyObject* container, PyObject* item);
int64_t ScanCountOf(PyObject* container, PyObject* item);
// Whether any item has that truth.
int64_t ScanForTruth(PyObject* container, bool truth);
PyObject* ScanExtreme(PyObject* container, bool largest);
// `sum` is the builtin.
PyObject* ScanSum(PyObject* sum, PyObject* container, PyObject* start);

// What the builtins make of a float64 vector that is not empty: they take one element at a time.
double ScanVectorSum(PyObject* owner, const double* data, int64_t count, int64_t stride);
double ScanVectorExtreme(PyObject* owner, const double* data, int64_t count, int64_t stride,
                         bool largest);

// Of two lists or two tuples.
int64_t SequencesAreEqual(PyObject* a, PyObject* b);
PyObject* SequencesCompared(PyObject* a, PyObject* b, int64_t comparison);

}  // namespace seamjit::exec
