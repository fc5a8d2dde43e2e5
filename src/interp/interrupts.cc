#include "interp/interrupts.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "interp/raised.h"

namespace seamjit::interp {
namespace {

// Only the main thread runs handlers and pending calls, so only it touches these.
std::array<PyObject*, NSIG> displaced_handlers;
std::array<bool, NSIG> has_arrived;
PyObject* late_exception = nullptr;
bool signals_wait = false;

// Borrowed. It is not imported here, since that would install a handler for SIGINT.
PyObject* SignalModule() {
  return Py_IsInitialized() != 0 ? PyDict_GetItemString(PyImport_GetModuleDict(), "_signal")
                                 : nullptr;
}

// Any other thread is refused with a ValueError, before the handler is looked at.
bool HandlesSignals() {
  if (SignalModule() == nullptr) return false;
  Py_XDECREF(PyObject_CallMethod(SignalModule(), "signal", "iO", SIGINT, Py_None));
  const bool is_main_thread = PyErr_ExceptionMatches(PyExc_TypeError) != 0;
  PyErr_Clear();
  return is_main_thread;
}

// Null unless the signal has a handler in Python.
py::object HandlerOf(int number) {
  PyObject* module = SignalModule();
  const py::object handler =
      Steal(module != nullptr ? PyObject_CallMethod(module, "getsignal", "i", number) : nullptr);
  if (!handler) PyErr_Clear();
  return handler && PyCallable_Check(handler.ptr()) != 0 ? handler : py::object();
}

int DeliverInterrupt(void* unused);

void ScheduleInterrupts() {
  if (late_exception != nullptr || std::ranges::count(has_arrived, true) != 0)
    Py_AddPendingCall(DeliverInterrupt, nullptr);
}

int DeliverInterrupt(void* /*unused*/) {
  if (signals_wait) return 0;
  if (const py::object exception = Steal(std::exchange(late_exception, nullptr))) {
    ScheduleInterrupts();
    Reraise(exception.ptr());
    return -1;
  }
  for (int number = 1; number < NSIG; ++number) {
    const py::object handler =
        std::exchange(has_arrived[number], false) ? HandlerOf(number) : py::object();
    auto* frame = handler ? reinterpret_cast<PyObject*>(PyEval_GetFrame()) : nullptr;
    if (handler && !Steal(PyObject_CallFunction(handler.ptr(), "iO", number,
                                                frame != nullptr ? frame : Py_None))) {
      ScheduleInterrupts();
      return -1;
    }
  }
  return 0;
}

PyObject* NoteArrival(PyObject* /*self*/, PyObject* arguments) {
  int number = 0;
  PyObject* frame = nullptr;
  if (PyArg_ParseTuple(arguments, "iO", &number, &frame) == 0) return nullptr;
  if (number > 0 && number < NSIG) has_arrived[number] = true;
  Py_RETURN_NONE;
}

// Leaves the system's side of it as it is, which a C library may have changed.
void SetHandler(int number, PyObject* handler) {
  // A call fails if the handler of a signal that is due raises, which may be before or after.
  constexpr int kMostTries = 8;
  struct sigaction action = {};
  sigaction(number, nullptr, &action);
  for (int tries = 0; tries < kMostTries && SignalModule() != nullptr; ++tries) {
    if (Steal(PyObject_CallMethod(SignalModule(), "signal", "iO", number, handler))) break;
    if (PyErr_ExceptionMatches(PyExc_MemoryError) != 0) {
      PyErr_Clear();
    } else {
      Py_XSETREF(late_exception, TakeException().release().ptr());
    }
  }
  sigaction(number, &action, nullptr);
}

// For as long as the process lives. Null if there is no memory.
PyObject* ArrivalNoter() {
  static PyMethodDef definition = {"note_arrival", NoteArrival, METH_VARARGS, nullptr};
  static PyObject* noter = nullptr;
  if (noter == nullptr) noter = PyCFunction_New(&definition, nullptr);
  return noter;
}

}  // namespace

void RaiseLater(py::object exception) {
  if (HandlesSignals()) {
    Py_XSETREF(late_exception, exception.release().ptr());
    ScheduleInterrupts();
  } else {
    // It can only have come the same way.
    PyThreadState_SetAsyncExc(PyThread_get_thread_ident(), py::type::handle_of(exception).ptr());
  }
}

void DiscardError() {
  const bool is_interrupt = PyErr_ExceptionMatches(PyExc_Exception) == 0;
  py::object exception = TakeException();
  const py::object traceback = Steal(PyException_GetTraceback(exception.ptr()));
  const bool came_from_python = traceback && !traceback.is_none();
  if (is_interrupt || came_from_python) RaiseLater(std::move(exception));
}

DeferredSignals::DeferredSignals() {
  if (Py_IsInitialized() == 0) return;
  const py::error_scope pending;
  is_outermost_ = !signals_wait && HandlesSignals() && ArrivalNoter() != nullptr;
  if (!is_outermost_) return;
  signals_wait = true;
  for (int number = 1; number < NSIG; ++number) {
    displaced_handlers[number] = HandlerOf(number).release().ptr();
    if (displaced_handlers[number] != nullptr) SetHandler(number, ArrivalNoter());
  }
}

DeferredSignals::~DeferredSignals() {
  if (!is_outermost_) return;
  const py::error_scope pending;
  for (int number = 1; number < NSIG; ++number) {
    const py::object handler = Steal(std::exchange(displaced_handlers[number], nullptr));
    // A finaliser may have installed another meanwhile.
    if (handler && HandlerOf(number).ptr() == ArrivalNoter()) SetHandler(number, handler.ptr());
  }
  signals_wait = false;
  ScheduleInterrupts();
}

}  // namespace seamjit::interp
