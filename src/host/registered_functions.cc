// Host::def, and the way from Python into a registered function.
#include <algorithm>
#include <optional>

#include "exec/foreign/foreign_function.h"
#include "host/errors.h"
#include "host/from_python.h"
#include "host/interpreter.h"
#include "host/records.h"
#include "host/to_python.h"
#include "seamjit/host.h"

namespace seamjit {
namespace host {
namespace {

py::object Invoke(const exec::ForeignFunction& function, std::span<PyObject* const> arguments) {
  const auto& [parameters, result] = function.signature;
  if (arguments.size() != parameters.items.size()) {
    throw py::type_error(function.name + "() takes " + std::to_string(parameters.items.size()) +
                         " arguments, not " + std::to_string(arguments.size()));
  }
  std::vector<detail::Word> words(std::max(parameters.words, result.words) + 1);
  size_t index = 0;
  FromPython reader(
      [&] { return "argument " + std::to_string(index + 1) + " of " + function.name + "()"; });
  for (size_t word = 0; index < arguments.size(); word += parameters.items[index++].words) {
    reader.Read(parameters.items[index], arguments[index], words.data() + word);
  }
  struct Pending {
    const detail::Type& type;
    py::object value = {};
    std::optional<py::gil_scoped_release> released = {};
  } pending{result};
  const detail::Receiver receiver{[](void* target, const detail::Word* returned) {
                                    Pending& into = *static_cast<Pending*>(target);
                                    into.released.reset();
                                    into.value = ToPython(into.type, returned);
                                  },
                                  &pending};
  if (function.effects == Effects::kBlocking) pending.released.emplace();
  const exec::ForeignTarget target = function.Target(exec::ThisThread().loans != nullptr);
  if (!target.thunk(target.function, words.data(), &receiver)) {
    std::rethrow_exception(exec::ForeignFunction::TakeThrown(words.data()));
  }
  return pending.value;
}

PyObject* CallRegistered(PyObject* capsule, PyObject* const* arguments, Py_ssize_t count) try {
  const void* function = PyCapsule_GetPointer(capsule, exec::ForeignFunction::kCapsuleName);
  return Invoke(*static_cast<const exec::ForeignFunction*>(function),
                {arguments, arguments + count})
      .release()
      .ptr();
} catch (...) {
  SetPythonError(std::current_exception());
  return nullptr;
}

}  // namespace
}  // namespace host

void Host::AddFunction(const std::string& name, detail::Signature signature, Effects effects,
                       detail::Thunk thunk, std::shared_ptr<void> function) {
  host::WithPython([&] {
    const auto only_reads = [](const detail::Type& type, size_t) { return !type.writable; };
    if (effects == Effects::kPure &&
        (signature.result.shape == detail::Shape::kNothing ||
         !exec::ForEachLeaf(signature.parameters, size_t{0}, only_reads))) {
      throw py::value_error(name +
                            "() cannot be pure: it must return a value, and take const data");
    }
    auto* foreign = new exec::ForeignFunction{name,
                                              host::WithDtypes(std::move(signature)),
                                              effects,
                                              thunk,
                                              std::move(function),
                                              host::SetPythonError,
                                              {}};
    const py::capsule capsule(foreign, exec::ForeignFunction::kCapsuleName, [](void* freed) {
      delete static_cast<exec::ForeignFunction*>(freed);
    });
    foreign->definition = {
        foreign->name.c_str(),
        reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(host::CallRegistered)),
        METH_FASTCALL, nullptr};
    const py::object callable = Steal(PyCFunction_New(&foreign->definition, capsule.ptr()));
    if (!callable) throw py::error_already_set();
    host::HostModule().attr(name.c_str()) = callable;
  });
}

}  // namespace seamjit
