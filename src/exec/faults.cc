#include "exec/faults.h"

#include "exec/interrupt_shield.h"
#include "exec/settings.h"
#include "exec/spare_memory.h"
#include "exec/spare_stack.h"
#include "exec/thread_state.h"
#include "interp/frontend.h"
#include "interp/interrupts.h"
#include "interp/spare_frames.h"

namespace seamjit::exec {
namespace {

constexpr uintptr_t kStackToCompile = uintptr_t{4} << 20U;
constexpr uintptr_t kLeastStackToCompile = uintptr_t{1} << 20U;
constexpr const char* kInterrupted = "compiling was interrupted";
constexpr const char* kTooLittleMemory = "there was too little memory";

std::string Fault(const char* message) {
  if (settings.testing) Py_FatalError(message);
  const std::string text = message;
  return "the compiler failed: " + text.substr(0, text.find('\n'));
}

}  // namespace

void WithRoomToCompile(const std::function<void()>& work) {
  const interp::SpareFrames frames;
  ThreadState& thread = ThisThread();
  if (!thread.HasStack(kStackToCompile) && TryOnSpareStack(work)) return;
  if (!thread.HasStack(kLeastStackToCompile)) throw interp::Unsupported(kTooLittleStack);
  work();
}

std::string AttemptToCompile(const std::function<void()>& work) {
  SetMemoryAside();
  return Attempt([&] { WithRoomToCompile(work); });
}

bool IsLasting(const std::string& fault) {
  return !fault.empty() && fault != kInterrupted && fault != kTooLittleStack;
}

std::string Attempt(const std::function<void()>& work) {
  const InterruptShield shield;
  try {
    work();
    return "";
  } catch (const interp::Unsupported& refusal) {
    return refusal.what();
  } catch (py::error_already_set& error) {
    if (error.matches(PyExc_RecursionError)) return "its code is nested too deeply";
    if (error.matches(PyExc_MemoryError)) return kTooLittleMemory;
    if (error.matches(PyExc_Exception)) return Fault(error.what());
    // An interrupt belongs to the user's program, which gets it at its next safepoint.
    interp::RaiseLater(error.value());
    return kInterrupted;
  } catch (const std::bad_alloc&) {
    return kTooLittleMemory;
  } catch (const std::exception& error) {
    // This is how pybind11 reports an object that it could not make.
    if (PyErr_ExceptionMatches(PyExc_MemoryError) != 0) {
      PyErr_Clear();
      return kTooLittleMemory;
    }
    return Fault(error.what());
  }
}

}  // namespace seamjit::exec
