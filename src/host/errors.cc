#include "host/errors.h"

#include <memory>
#include <string>
#include <utility>

#include "exec/interrupt_shield.h"
#include "host/text.h"

namespace seamjit {

struct Error::Details {
  std::string type;
  std::string message;
  std::string traceback;
  std::shared_ptr<const host::SharedObject> exception;
};

Error::Error(std::string type, std::string message, std::string traceback,
             std::shared_ptr<const host::SharedObject> exception)
    : std::runtime_error(message.empty() ? type : type + ": " + message),
      details_(std::make_shared<Details>(Details{std::move(type), std::move(message),
                                                 std::move(traceback), std::move(exception)})) {}

const std::string& Error::type() const noexcept { return details_->type; }
const std::string& Error::message() const noexcept { return details_->message; }
const std::string& Error::traceback() const noexcept { return details_->traceback; }
const host::SharedObject* Error::exception() const noexcept { return details_->exception.get(); }

namespace host {
namespace {

// Describing an exception runs Python, which can fail in its turn.
template <typename Describe>
std::string TextOr(const char* otherwise, const Describe& describe) {
  try {
    return ToUtf8(describe());
  } catch (const py::error_already_set&) {
    return otherwise;
  }
}

py::object FormatTraceback(py::handle exception) {
  const py::dict modules = py::reinterpret_borrow<py::dict>(PyImport_GetModuleDict());
  // The package is missing if this is its own import failing.
  if (modules.contains("seamjit._scripts")) {
    modules["seamjit._scripts"].attr("prepare_traceback")(exception);
  }
  return py::str("").attr("join")(
      py::module_::import("traceback").attr("format_exception")(exception));
}

void RaiseError(const Error& error) {
  if (const SharedObject* original = error.exception()) {
    py::set_error(py::type::handle_of(original->get()), original->get());
    return;
  }
  PyObject* builtin = PyDict_GetItemString(PyEval_GetBuiltins(), error.type().c_str());
  if (builtin != nullptr && PyExceptionClass_Check(builtin)) {
    PyErr_Format(builtin, "%s", error.message().c_str());
  } else {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

}  // namespace

void ThrowPythonError() {
  const exec::InterruptShield shield;
  const py::error_already_set raised;
  const py::object& exception = raised.value();
  if (raised.trace()) PyException_SetTraceback(exception.ptr(), raised.trace().ptr());
  std::string type =
      TextOr("Exception", [&] { return Steal(PyType_GetName(Py_TYPE(exception.ptr()))); });
  std::string message = TextOr("<str() failed>", [&] { return py::str(exception); });
  std::string traceback = TextOr("", [&] { return FormatTraceback(exception); });
  throw Error(std::move(type), std::move(message), std::move(traceback),
              std::make_shared<SharedObject>(exception));
}

void SetPythonError(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    RaiseError(error);
  } catch (...) {
    py::detail::try_translate_exceptions();
  }
}

}  // namespace host
}  // namespace seamjit
