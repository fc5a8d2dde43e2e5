#include "host/globals.h"

#include "host/errors.h"
#include "host/from_python.h"
#include "host/records.h"
#include "host/text.h"
#include "host/to_python.h"
#include "seamjit/script.h"

namespace seamjit {

py::object host::GlobalOf(const ScriptState& script, const std::string& name) {
  const py::object globals = script.globals.get();
  if (globals.contains(name)) return globals[py::str(name)];
  PyErr_Format(PyExc_NameError, "%S does not define '%s'", PathToPython(script.name).ptr(),
               name.c_str());
  throw py::error_already_set();
}

void Script::Read(const std::string& name, const detail::Type& type,
                  detail::Receiver receiver) const {
  host::WithPython([&] {
    host::FromPython([&] {
      return "the global '" + name + "'";
    }).Deliver(host::WithDtypes(type), host::GlobalOf(*state_, name), receiver);
  });
}

void Script::Write(const std::string& name, const detail::Type& type,
                   const detail::Word* words) const {
  host::WithPython([&] {
    const py::object value = host::ToPython(host::WithDtypes(type), words);
    state_->provided.get()[py::str(name)] = value;
    state_->globals.get()[py::str(name)] = value;
  });
}

}  // namespace seamjit
