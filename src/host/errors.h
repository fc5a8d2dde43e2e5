// Exceptions, from Python to C++ and back. Each of these functions but the last needs the GIL.
#pragma once

#include <exception>

#include "host/gil.h"
#include "seamjit/error.h"

namespace seamjit::host {

// Takes the current Python exception, and throws it as an Error.
[[noreturn]] void ThrowPythonError();

// Raises the Python exception that fits. An Error that came from Python goes back as it was.
void SetPythonError(const std::exception_ptr& thrown);

// Runs `body` with the GIL, and turns pybind11's exceptions into Errors.
template <typename Body>
auto WithPython(const Body& body) {
  const Gil gil;
  try {
    return body();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  }
  ThrowPythonError();
}

}  // namespace seamjit::host
