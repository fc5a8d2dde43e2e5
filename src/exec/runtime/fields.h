// Attributes that machine code cannot reach with a few loads. Pointer results are borrowed.
#pragma once

#include "exec/regions/activation.h"

namespace seamjit::exec {

// Null if the instance has none of its own, or if only CPython can tell.
void* LoadOwnField(PyObject* instance, PyObject* name, int64_t index);
bool LacksField(PyObject* instance, PyObject* name);
// False, with nothing done, if CPython must do it.
bool StoreOwnField(Activation* activation, PyObject* instance, PyObject* name, int64_t index,
                   PyObject* value);

// Null unless the class has such an attribute, and it is no descriptor.
void* LoadClassData(PyObject* type, PyObject* name);
// False, with nothing done, unless it replaces a number in the class's own dict.
bool StoreClassNumber(PyObject* type, PyObject* name, PyObject* number);

// Whether instances of `type` are instances of `wanted`: 1 or 0, or -1 if each one may claim
// otherwise.
int64_t InstancesAreOf(void* type, PyObject* wanted);

// Null unless the dict has `count` items, of which number `position` has this very key.
void* KeywordAt(PyObject* keywords, int64_t count, int64_t position, PyObject* name);

}  // namespace seamjit::exec
