// The callable that the decorator returns.
#pragma once

#include "exec/program.h"

namespace seamjit::exec {

struct JitFunction {
  PyObject_HEAD vectorcallfunc vectorcall;
  PyObject* original;
  PyObject* dict;
  PyObject* weak_references;
  Program* program;  // Owned. Null in a stand-in, which only lives for one call.
  Unit* unit;        // The one for the original's code, when that was last seen.
  bool mirrors;      // It has no attributes of its own, but reads and writes the original's.
};

// A class with calls, binding and attribute forwarding, for the Python package to derive from.
PyTypeObject* JitFunctionType();

inline bool IsJitFunction(PyObject* object) {
  return PyObject_TypeCheck(object, JitFunctionType()) != 0;
}
inline JitFunction* AsJitFunction(PyObject* object) {
  return reinterpret_cast<JitFunction*>(object);
}

// False under SEAMJIT_DISABLE.
bool IsEnabled(const JitFunction& function);

// A callable that runs a helper as a graph. Null with an exception set on failure.
PyObject* NewStandIn(PyObject* function, Unit& unit);

}  // namespace seamjit::exec
