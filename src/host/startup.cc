#include "host/startup.h"

#include <dlfcn.h>

#include <csignal>
#include <memory>
#include <string>
#include <utility>

#include "interp/python.h"
#include "seamjit/error.h"

namespace seamjit::host {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVersionedName =
    "python" Py_STRINGIFY(PY_MAJOR_VERSION) "." Py_STRINGIFY(PY_MINOR_VERSION);

bool HasLibraryFolder(const fs::path& executable) {
  const fs::path prefix = executable.parent_path().parent_path();
  return is_directory(prefix / "lib" / kVersionedName) ||
         is_directory(prefix / "lib64" / kVersionedName);
}

void CheckStatus(const PyStatus& status, const fs::path& executable) {
  if (PyStatus_Exception(status) == 0) return;
  throw Error("RuntimeError", "cannot start " + executable.string() + ": " +
                                  (status.err_msg != nullptr ? status.err_msg : "it exited"));
}

// Extension modules expect CPython's symbols to be global. In a plug-in they are not.
void ExposeLibPython() {
  Dl_info library;
  if (dladdr(reinterpret_cast<void*>(&Py_InitializeFromConfig), &library) != 0) {
    dlopen(library.dli_fname, RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
  }
}

// The first import of `signal` takes SIGINT if it is free, whatever the configuration says. So
// import it now, and give the signal back.
void DisarmSignalModule() {
  struct sigaction before = {};
  sigaction(SIGINT, nullptr, &before);
  const py::module_ signals = py::module_::import("_signal");
  if (before.sa_handler == SIG_DFL) signals.attr("signal")(SIGINT, signals.attr("SIG_DFL"));
  sigaction(SIGINT, &before, nullptr);
}

}  // namespace

fs::path FindPython(const fs::path& environment) {
  if (environment.empty()) {
    throw Error("RuntimeError",
                "no Python environment is known: link to the CMake target seamjit::host, "
                "or set HostOptions::python");
  }
  std::error_code unreadable;
  // Links stay as they are: a virtual environment's executable is a link out of it.
  fs::path executable = absolute(environment);
  if (is_directory(executable, unreadable)) executable /= "bin/python3";
  if (!is_regular_file(executable, unreadable)) {
    throw Error("FileNotFoundError", "there is no Python at " + executable.string());
  }
  if (!HasLibraryFolder(executable) && !HasLibraryFolder(canonical(executable))) {
    throw Error("RuntimeError", executable.string() + " is not " + kVersionedName +
                                    ", which this program was built against");
  }
  return executable;
}

void StartPython(const fs::path& executable, bool write_bytecode) {
  // CPython cannot recover from a start that failed half way.
  static bool has_tried = false;
  if (std::exchange(has_tried, true)) {
    throw Error("RuntimeError", "Python has failed to start, and cannot be started twice");
  }
  ExposeLibPython();
  PyPreConfig preconfig;
  PyPreConfig_InitIsolatedConfig(&preconfig);
  preconfig.utf8_mode = 1;  // The application's locale is often "C", which would mean ASCII.
  CheckStatus(Py_PreInitialize(&preconfig), executable);

  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  const std::unique_ptr<PyConfig, void (*)(PyConfig*)> cleanup(&config, PyConfig_Clear);
  config.isolated = 0;
  config.user_site_directory = 1;  // Where `pip install --user` puts NumPy.
  config.buffered_stdio = 0;
  config.write_bytecode = write_bytecode ? 1 : 0;
  CheckStatus(PyConfig_SetBytesString(&config, &config.program_name, executable.c_str()),
              executable);
  CheckStatus(Py_InitializeFromConfig(&config), executable);
  DisarmSignalModule();
  PyEval_SaveThread();
}

}  // namespace seamjit::host
