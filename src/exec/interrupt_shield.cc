#include "exec/interrupt_shield.h"

namespace seamjit::exec {

InterruptState& ThisThreadInterrupts() {
  static thread_local InterruptState state;
  return state;
}

InterruptShield::InterruptShield() {
  InterruptState& state = ThisThreadInterrupts();
  ++state.shields;
  PyThreadState* python = PyThreadState_Get();
  if (state.sent == nullptr || python->async_exc != state.sent) return;
  // A frame must take it. Withdrawn instead, it would leave CPython polling at every jump for ever.
  const py::error_scope earlier;
  const py::dict globals;
  Py_XDECREF(PyRun_String("None", Py_eval_input, globals.ptr(), globals.ptr()));
  PyErr_Clear();
  Py_CLEAR(python->async_exc);
}

}  // namespace seamjit::exec
