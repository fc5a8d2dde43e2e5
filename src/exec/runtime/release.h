// Lets machine code drop references and allocate without ever running Python. An object whose death
// could run some is doomed instead, and dies when Python may next run.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

void DropLastReference(PyObject* object);

// Py_XDECREF, for functions that machine code calls.
inline void DropReference(PyObject* object) {
  if (object == nullptr) return;
  if (Py_REFCNT(object) == 1) return DropLastReference(object);
  Py_DECREF(object);
}

// Passes on what CPython's API gave, and forgets the error if that is null.
inline PyObject* OrNoError(PyObject* result) {
  if (result == nullptr) PyErr_Clear();
  return result;
}

// The same for a status, which is negative for an error.
inline bool SucceededOrNoError(int status) {
  if (status < 0) PyErr_Clear();
  return status >= 0;
}

// Frees this thread's doomed objects, and says whether there were any.
bool FinaliseDoomed();

// Before 3.12, any allocation of a container may start the collector, and so run finalisers.
class NoCollection {
 public:
  NoCollection() : was_enabled_(PY_VERSION_HEX < 0x030C0000 && PyGC_Disable() != 0) {}
  NoCollection(const NoCollection&) = delete;
  NoCollection& operator=(const NoCollection&) = delete;
  ~NoCollection() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_;
};

// Makes up for that, where Python may run.
void CollectIfDue();

}  // namespace seamjit::exec
