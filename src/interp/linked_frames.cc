#include "interp/linked_frames.h"

#include <pybind11/eval.h>

namespace seamjit::interp {

void LinkedFrames::CheckLayout() {
  const py::dict globals;
  const py::object function = py::eval("lambda: None", globals);
  LinkedFrames frames(*PyThreadState_Get());
  const py::object sample = Steal(frames.NewFrame(function.ptr()));
  if (!sample) throw py::error_already_set();
  // A new frame object holds its frame within itself.
  const FrameObject& fields = *reinterpret_cast<FrameObject*>(sample.ptr());
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(fields.frame) - reinterpret_cast<uintptr_t>(sample.ptr());
  if (fields.back != nullptr || std::cmp_greater(offset, PyFrame_Type.tp_basicsize) ||
      fields.frame->globals != globals.ptr() || fields.frame->locals != nullptr ||
      fields.frame->frame_object != nullptr) {
    return;
  }
  PyFrameObject* caller = PyEval_GetFrame();
  if (!frames.Push(function.ptr())) throw py::error_already_set();
  PyFrameObject* linked = PyEval_GetFrame();
  is_layout_known = reinterpret_cast<PyObject*>(linked) == frames.links_[0].object &&
                    Steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(linked))).ptr() ==
                        reinterpret_cast<PyObject*>(caller);
}

PyObject* LinkedFrames::NewFrame(PyObject* function) const {
  auto* code = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(function));
  return reinterpret_cast<PyObject*>(
      PyFrame_New(&thread_, code, PyFunction_GET_GLOBALS(function), nullptr));
}

void LinkedFrames::KeepCaller(PyObject* object) {
  const py::error_scope pending;
  reinterpret_cast<FrameObject*>(object)->back =
      PyFrame_GetBack(reinterpret_cast<PyFrameObject*>(object));
}

}  // namespace seamjit::interp
