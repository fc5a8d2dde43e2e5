// Exact ints of any size. Nothing here multiplies or divides in CPython, which runs signal handlers
// as it does so.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

// Word 0 or 1 of the two's complement.
int64_t BigIntegerWord(PyObject* integer, int64_t index);
// Whether it is in [0, 2**128).
bool IsNatural128(PyObject* integer);
int64_t BigIntegerBitLength(PyObject* integer);
// -1, 0 or 1.
int64_t CompareBigIntegers(PyObject* a, PyObject* b);
// For a divisor in [1, 2**63).
int64_t BigIntegerRemainder(PyObject* dividend, int64_t divisor);

// These give null where CPython would raise.
PyObject* NewNatural128(int64_t low, int64_t high);
// `symbol` is the first character of +, -, &, |, ^, << or >>.
PyObject* CombineBigIntegers(int64_t symbol, PyObject* a, PyObject* b);

}  // namespace seamjit::exec
