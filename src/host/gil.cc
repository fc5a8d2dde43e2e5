#include "host/gil.h"

#include "exec/interrupt_shield.h"
#include "exec/thread_state.h"
#include "host/host_thread.h"
#include "host/interpreter.h"

namespace seamjit::host {

Gil::Gil() {
  if (!IsRunning()) ThrowShutDown();
  ThisHostThread();
  ++exec::ThisThread().reentries;
  before_ = PyGILState_Ensure();
}

SharedObject::~SharedObject() {
  if (object_ && IsRunning()) {
    const Gil gil;
    const exec::InterruptShield shield;
    object_ = py::object();
  }
  object_.release();
}

}  // namespace seamjit::host
