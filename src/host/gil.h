// The GIL, and references that take it for themselves.
#pragma once

#include <utility>

#include "interp/python.h"

namespace seamjit::host {

// Holds the GIL, on any thread and whatever that thread has done with it so far. Throws Error if
// the interpreter is gone.
class Gil {
 public:
  Gil();
  ~Gil() { PyGILState_Release(before_); }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;

 private:
  PyGILState_STATE before_;
};

// A reference that any thread may destroy without the GIL, even after Python has shut down.
// Everything else needs the GIL.
class SharedObject {
 public:
  SharedObject() = default;
  explicit SharedObject(py::object object) : object_(std::move(object)) {}
  SharedObject(SharedObject&&) noexcept = default;
  SharedObject& operator=(SharedObject&&) noexcept = default;
  ~SharedObject();

  [[nodiscard]] const py::object& get() const { return object_; }
  [[nodiscard]] PyObject* ptr() const { return object_.ptr(); }

 private:
  py::object object_;
};

}  // namespace seamjit::host
