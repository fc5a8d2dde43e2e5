#include "exec/faults.h"

#include "exec/interrupt_shield.h"
#include "exec/settings.h"
#include "interp/frontend.h"
#include "interp/interrupts.h"

namespace seamjit::exec {
namespace {

std::string Fault(const char* message) {
  if (settings.testing) Py_FatalError(message);
  return std::string("the compiler failed: ") + message;
}

}  // namespace

std::string Attempt(const std::function<void()>& work) {
  const InterruptShield shield;
  try {
    work();
    return "";
  } catch (const interp::Unsupported& refusal) {
    return refusal.what();
  } catch (py::error_already_set& error) {
    if (error.matches(PyExc_RecursionError) || error.matches(PyExc_MemoryError)) {
      return "there was too little stack or memory to compile it";
    }
    if (error.matches(PyExc_Exception)) return Fault(error.what());
    // An interrupt belongs to the user's program, which gets it at its next safepoint.
    interp::RaiseLater(error.value());
    return "compiling was interrupted";
  } catch (const std::bad_alloc&) {
    return "there was too little memory";
  } catch (const std::exception& error) {
    return Fault(error.what());
  }
}

}  // namespace seamjit::exec
