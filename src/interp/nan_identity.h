// A NaN equals nothing, so containers, and tests such as `x is np.nan`, go by its identity. One
// that Python can still reach therefore stays an object, unless it has a name: a kind of its own.
#pragma once

#include "interp/kinds.h"

namespace seamjit::interp {

// Whether it is a number with a NaN in it.
bool HoldsNan(PyObject* object);

// Gives a float NaN a name for good, while there are names left.
void NameNan(PyObject* object);
// kOtherKind if it has none.
Kind NameOfNan(PyObject* object);
PyObject* NanNamed(Kind name);

// The kinds of the scalar that may stand for `object`, or none. `is_stored` says that the reference
// at hand will outlive the scalar, as a tuple's to its item does.
Kinds UnboxedKindsOf(PyObject* object, bool is_stored = false);

}  // namespace seamjit::interp
