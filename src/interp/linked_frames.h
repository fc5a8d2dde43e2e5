// Puts frames on Python's stack without running any bytecode, so that what is called from C++ finds
// the user's file, function and line above it.
#pragma once

#include <frameobject.h>

#include <array>
#include <utility>

#include "interp/layout/frame_layout.h"

namespace seamjit::interp {

// Each frame is that of a function from PyExecuteRuntime::FrameAt. Between uses it waits in that
// function's __doc__, where the collector sees it.
class LinkedFrames {
 public:
  static constexpr size_t kCapacity = 20;

  // Turns linking on, if frames are laid out as frame_layout.h says.
  static void CheckLayout();

  explicit LinkedFrames(PyThreadState& thread) : thread_(thread) {}
  LinkedFrames(const LinkedFrames&) = delete;
  LinkedFrames& operator=(const LinkedFrames&) = delete;
  ~LinkedFrames() {
    while (count_ > 0) Pop();
  }

  // A profiler must see each frame start, and only a real call raises RecursionError.
  [[nodiscard]] bool CanLink(size_t count) const {
    return is_layout_known && count <= kCapacity && std::cmp_greater(FramesLeft(thread_), count) &&
           thread_.c_tracefunc == nullptr && thread_.c_profilefunc == nullptr;
  }

  // A caller is a function, or a method whose function stands outside the caller that it is bound
  // to.
  static size_t CountIn(PyObject* caller) {
    size_t count = 1;
    for (; PyMethod_Check(caller); caller = PyMethod_GET_SELF(caller)) ++count;
    return count;
  }

  // False, with an exception set, if `function` is null or memory has run out.
  bool Push(PyObject* function) {
    if (function == nullptr) return false;
    for (; PyMethod_Check(function); function = PyMethod_GET_SELF(function)) {
      if (!PushOne(PyMethod_GET_FUNCTION(function))) return false;
    }
    return PushOne(function);
  }
  // Names that many of the innermost frames in the traceback of the exception that is set.
  void AddToTraceback(size_t count) const {
    for (size_t i = 1; i <= count; ++i) {
      PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(links_[count_ - i].object));
    }
  }

 private:
  struct Link {
    PyObject* object;
    PyObject** spare;
  };

  PyObject* NewFrame(PyObject* function) const;
  // A frame that Python has kept must go on knowing its caller.
  static void KeepCaller(PyObject* object);

  [[gnu::always_inline]] bool PushOne(PyObject* function) {
    PyObject*& spare = reinterpret_cast<PyFunctionObject*>(function)->func_doc;
    PyObject* object = spare != nullptr && PyFrame_Check(spare) ? std::exchange(spare, nullptr)
                                                                : NewFrame(function);
    if (object == nullptr) return false;
    InterpreterFrame* frame = reinterpret_cast<FrameObject*>(object)->frame;
    frame->frame_object = Py_NewRef(object);
    frame->previous = CurrentFrame(thread_);
    SetCurrentFrame(thread_, frame);
    --FramesLeft(thread_);
    links_[count_++] = {object, &spare};
    return true;
  }

  [[gnu::always_inline]] void Pop() {
    const auto [object, spare] = links_[--count_];
    const bool is_kept = Py_REFCNT(object) > 2;
    if (is_kept) KeepCaller(object);
    InterpreterFrame* frame = reinterpret_cast<FrameObject*>(object)->frame;
    SetCurrentFrame(thread_, std::exchange(frame->previous, nullptr));
    ++FramesLeft(thread_);
    Py_CLEAR(frame->frame_object);
    if (is_kept || frame->locals != nullptr) {
      Py_DECREF(object);
    } else {
      Py_XSETREF(*spare, object);
    }
  }

  static inline bool is_layout_known = false;

  PyThreadState& thread_;
  size_t count_ = 0;
  std::array<Link, kCapacity> links_;
};

}  // namespace seamjit::interp
