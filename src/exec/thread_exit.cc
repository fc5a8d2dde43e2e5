// Parks a daemon thread that wants the GIL back after the interpreter has begun to exit.
//
// Newer CPythons do that themselves. Older ones call pthread_exit, which would run our destructors
// without the GIL. The linker sends this library's unwinding through here first.
#include <unistd.h>
#include <unwind.h>

#include "interp/python.h"

namespace seamjit::exec {

using Personality = _Unwind_Reason_Code(int, _Unwind_Action, uint64_t, _Unwind_Exception*,
                                        _Unwind_Context*);
Personality UnwindFrame __asm__("__real___gxx_personality_v0");
[[gnu::visibility("hidden")]] Personality UnwindOrPark __asm__("__wrap___gxx_personality_v0");

[[gnu::used]] _Unwind_Reason_Code UnwindOrPark(int version, _Unwind_Action actions, uint64_t kind,
                                               _Unwind_Exception* exception,
                                               _Unwind_Context* context) {
#if PY_VERSION_HEX >= 0x030D0000
  const bool is_finalising = Py_IsFinalizing() != 0;
#else
  const bool is_finalising = _Py_IsFinalizing() != 0;
#endif
  if (is_finalising && (actions & _UA_FORCE_UNWIND) != 0) {
    while (true) pause();
  }
  return UnwindFrame(version, actions, kind, exception, context);
}

}  // namespace seamjit::exec
