// Where each version of CPython keeps the attributes of an instance. Checked at import.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

template <typename T>
T& FieldAt(void* base, int64_t offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(base) + offset);
}

// What a `class` statement gives every class. Set at import.
inline destructor python_class_deallocator = nullptr;
inline traverseproc python_class_traverser = nullptr;

inline bool IsWrittenInPython(const PyTypeObject* type) {
  return type->tp_dealloc == python_class_deallocator &&
         (type->tp_traverse == python_class_traverser || type->tp_traverse == nullptr) &&
         (type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) == 0;
}

void LoadInstanceLayout();

}  // namespace seamjit::interp
