#include "exec/diversion.h"

#include <utility>

#include "exec/executor/executor.h"
#include "exec/jit_function.h"

namespace seamjit::exec {
namespace {

thread_local bool thread_diverts = true;

}  // namespace

PyObject* call_interceptor = nullptr;

bool SetDiverts(bool diverts) { return std::exchange(thread_diverts, diverts); }

bool Diverts() { return thread_diverts; }

PyObject* CallDiverted(PyObject* jitted, PyObject* const* arguments, size_t count,
                       PyObject* keywords) {
  const JitFunction& self = *AsJitFunction(jitted);
  if (call_interceptor == nullptr) {
    ++self.program->stats.calls;
    return CallOriginal(self.original, arguments, count, keywords);
  }
  const py::object bound = Steal(PyMethod_New(call_interceptor, jitted));
  return bound ? PyObject_Vectorcall(bound.ptr(), arguments, count, keywords) : nullptr;
}

}  // namespace seamjit::exec
