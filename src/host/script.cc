// Host and Script: loading and reloading.
#include "seamjit/script.h"

#include <memory>
#include <utility>

#include "host/errors.h"
#include "host/host_thread.h"
#include "host/interpreter.h"
#include "host/script_state.h"
#include "host/text.h"
#include "seamjit/host.h"

namespace seamjit {
namespace {

// With None for `source`, the loader finds its own.
void RunVersion(host::ScriptState& state, const py::object& source) {
  host::ThrowIfInterrupted(host::ThisHostThread());
  host::SharedObject globals(state.loader.get().attr("run")(source, state.provided.get()));
  // The old globals go last, because their finalisers may call back into the script.
  std::swap(state.globals, globals);
  ++state.generation;
}

std::shared_ptr<host::ScriptState> LoadScript(std::string name, const py::object& source) {
  host::ThrowIfInterrupted(host::ThisHostThread());
  auto state = std::make_shared<host::ScriptState>();
  const py::object loader = py::module_::import("seamjit._scripts").attr("Loader");
  state->loader = host::SharedObject(loader(host::PathToPython(name), source.is_none()));
  state->name = std::move(name);
  state->provided = host::SharedObject(py::dict());
  RunVersion(*state, source);
  return state;
}

}  // namespace

Host::Host(const HostOptions& options, const char* default_python) {
  host::EnsureInterpreter(options, default_python);
}

Script Host::load(const std::filesystem::path& path) const {
  return Script(host::WithPython([&] { return LoadScript(path.string(), py::none()); }));
}

Script Host::load_string(std::string_view source, std::string_view name) const {
  return Script(host::WithPython([&] { return LoadScript(std::string(name), py::bytes(source)); }));
}

const std::string& Script::name() const { return state_->name; }

void Script::reload() const {
  host::WithPython([&] { RunVersion(*state_, py::none()); });
}

void Script::reload_string(std::string_view source) const {
  host::WithPython([&] { RunVersion(*state_, py::bytes(source)); });
}

}  // namespace seamjit
