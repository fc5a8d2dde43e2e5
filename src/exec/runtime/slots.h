// Stores into a slot of the Python heap: a list's item, a field, a cell's content.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

// Both overwrite a number that nothing else holds. False, with nothing done, if memory runs out or
// the slot holds something that could have a finaliser.
bool StoreReal(void* slot, double value, PyObject* type);
bool StoreInteger(void* slot, int64_t value);

// A number or None, on the same terms.
bool StoreBoxedScalar(void* slot, PyObject* scalar);

void StoreObject(void* slot, PyObject* value);

// Stands for storing a new instance of up to four floats, if the slot holds one like it that
// nothing else can see. `places` has a byte for each field: its slot's word, or else its shared key
// plus 1.
bool OverwriteInstance(void* slot, PyObject* type, int64_t places, bool has_slots, double a,
                       double b, double c, double d);

}  // namespace seamjit::exec
