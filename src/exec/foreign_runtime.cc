#include "exec/foreign_runtime.h"

namespace seamjit::exec {
namespace {

// Raises the C++ exception that is being handled, from the script's line.
[[gnu::cold, gnu::noinline]] void RaiseAt(const Site& site, const ForeignFunction& function) {
  static PyMethodDef definition = {"raise",
                                   [](PyObject* self, PyObject*) -> PyObject* {
                                     const auto* thrower = static_cast<const ForeignFunction*>(
                                         PyCapsule_GetPointer(self, nullptr));
                                     thrower->set_python_error(std::current_exception());
                                     return nullptr;
                                   },
                                   METH_NOARGS, nullptr};
  PyObject* frame = site.unit->runtime.FrameAt(site.step().op);
  auto* address = const_cast<ForeignFunction*>(&function);
  const py::object capsule = Steal(frame ? PyCapsule_New(address, nullptr, nullptr) : nullptr);
  const py::object raiser = Steal(capsule ? PyCFunction_New(&definition, capsule.ptr()) : nullptr);
  if (raiser) Steal(PyObject_CallOneArg(frame, raiser.ptr()));
}

}  // namespace

bool RunForeign(Activation* activation, int64_t call_number) {
  const auto [function, site] = activation->spec.foreign_calls[call_number];
  ThreadState& thread = activation->thread;
  const int64_t reentries = thread.reentries;
  try {
    function->Call(thread, activation->words, nullptr);
  } catch (...) {
    activation->HoldGil();
    RaiseAt(activation->spec.sites[site], *function);
    return false;
  }
  if (thread.reentries == reentries) return true;
  activation->gil.Hold();
  activation->CheckInputs(true);
  return !activation->stale;
}

// CPython repeats a failure.
bool RunForeignPure(Activation* activation, int64_t call_number) try {
  const ForeignFunction& function = *activation->spec.foreign_calls[call_number].function;
  function.thunk(function.function.get(), activation->words, nullptr);
  return true;
} catch (...) {
  return false;
}

}  // namespace seamjit::exec
