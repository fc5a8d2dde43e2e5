// Moves an exception between the thread's error indicator and an object.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// Clears the indicator, which is set. The exception carries its traceback.
inline py::object TakeException() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  PyException_SetTraceback(value, traceback != nullptr ? traceback : Py_None);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Steal(value);
}

// Sets the indicator again, changing neither the traceback nor the context.
inline void Reraise(PyObject* exception) {
  PyErr_Restore(Py_NewRef(Py_TYPE(exception)), Py_NewRef(exception),
                PyException_GetTraceback(exception));
}

}  // namespace seamjit::interp
