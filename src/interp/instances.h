// Instances of classes that are written in Python, and what their classes say of their attributes.
#pragma once

#include <span>

#include "interp/python.h"

namespace seamjit::interp {

// Whether it derives from `object` or `tuple` through Python classes alone, and has no finaliser.
bool IsPlainClass(const PyTypeObject* type);

bool IsWeaklyReferenced(PyObject* object);

// `on_class` is what a class has under some name, or null.
// Whether it is no descriptor, and cannot become one.
bool IsPlainData(PyObject* on_class);
// The offset of the entry of __slots__ that it stands for in instances of `type`, or 0.
int64_t SlotOffset(PyTypeObject* type, PyObject* on_class);
// Whether it is the wrapper of this C function, such as object's own __setattr__.
bool Wraps(PyObject* on_class, const void* function);

// Where a built-in type keeps the object that it shows as `name`, such as a property's "fget".
int64_t MemberOffset(const PyTypeObject* type, std::string_view name);

// What `super(start, instance of type).name` finds, borrowed, or null.
PyObject* LookUpAfter(PyTypeObject* type, PyObject* start, PyObject* name);

// The instance's own attribute, borrowed. Null if it has none, and the unbound value if only
// CPython can tell. `index` is that of the name's shared key, or -1.
PyObject* FindField(PyObject* instance, PyObject* name, int64_t index);

// Where an instance keeps one attribute.
struct InstanceField {
  PyObject* name = nullptr;
  int64_t slot_offset = 0;  // 0 for one that is in the values or the dict.
  int64_t index = -1;       // Of its shared key.
  bool operator==(const InstanceField&) const = default;
};

// An instance with those fields, set in that order, or a tuple's subclass with those items. Null
// with an exception set on failure.
PyObject* NewInstance(PyTypeObject* type, std::span<const InstanceField> fields,
                      std::span<PyObject* const> items);

}  // namespace seamjit::interp
