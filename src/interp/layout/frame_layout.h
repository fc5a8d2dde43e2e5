// How each version of CPython chains its frames. LinkedFrames checks this before relying on it.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// The start of CPython's private _PyInterpreterFrame.
struct InterpreterFrame {
#if PY_VERSION_HEX >= 0x030C0000
  void* code;
  InterpreterFrame* previous;
  void* function;
  PyObject* globals;
  PyObject* builtins;
  PyObject* locals;
  PyObject* frame_object;
#else
  void* function;
  PyObject* globals;
  PyObject* builtins;
  PyObject* locals;
  void* code;
  PyObject* frame_object;
  InterpreterFrame* previous;
#endif
};

// The start of its PyFrameObject.
struct FrameObject {
  PyObject_HEAD PyFrameObject* back;
  InterpreterFrame* frame;
};

inline InterpreterFrame* CurrentFrame(const PyThreadState& thread) {
#if PY_VERSION_HEX >= 0x030D0000
  return reinterpret_cast<InterpreterFrame*>(thread.current_frame);
#else
  return reinterpret_cast<InterpreterFrame*>(thread.cframe->current_frame);
#endif
}

inline void SetCurrentFrame(PyThreadState& thread, InterpreterFrame* frame) {
#if PY_VERSION_HEX >= 0x030D0000
  thread.current_frame = reinterpret_cast<_PyInterpreterFrame*>(frame);
#else
  thread.cframe->current_frame = reinterpret_cast<_PyInterpreterFrame*>(frame);
#endif
}

// What a call of a C function takes from the recursion limit.
constexpr int kFramesPerCCall = PY_VERSION_HEX >= 0x030C0000 ? 0 : 1;

// How many more frames fit under the recursion limit.
inline int& FramesLeft(PyThreadState& thread) {
#if PY_VERSION_HEX >= 0x030C0000
  return thread.py_recursion_remaining;
#else
  return thread.recursion_remaining;
#endif
}

}  // namespace seamjit::interp
