// What machine code calls to read and make exact strs.
#pragma once

#include <cstdint>

#include "interp/python.h"

namespace seamjit::exec {

bool StringsAreEqual(PyObject* a, PyObject* b);
// -1, 0 or 1.
int64_t OrderOfStrings(PyObject* a, PyObject* b);
bool StringContains(PyObject* string, PyObject* part);
// The index is in range.
int64_t CodePointAt(PyObject* string, int64_t index);

PyObject* StringOfCodePoint(int64_t code);
PyObject* ConcatenateStrings(PyObject* a, PyObject* b);
// Takes over both, and grows `a` in place if it can. Leaves a MemoryError set with a null.
PyObject* AppendString(PyObject* a, PyObject* b);
PyObject* RepeatString(PyObject* string, int64_t count);
// The bounds are as a slice has them, with the extremes of int64 for None.
PyObject* SliceString(PyObject* string, int64_t start, int64_t stop, int64_t step);
// `method` is a descriptor of str. Absent arguments are null.
PyObject* CallStringMethod(PyObject* method, PyObject* string, PyObject* first, PyObject* second,
                           PyObject* third);
// The same for strip, lstrip and rstrip, with a str or null.
PyObject* StripString(PyObject* method, PyObject* string, PyObject* characters);

}  // namespace seamjit::exec
