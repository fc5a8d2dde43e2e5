#include "host/interpreter.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>
#include <utility>

#include "host/errors.h"
#include "host/gil.h"
#include "host/startup.h"
#include "host/text.h"

namespace seamjit::host {

std::atomic<bool> interpreter_is_running = false;

namespace {

std::atomic<bool> was_shut_down = false;
bool process_is_exiting = false;
PyObject* host_module = nullptr;

// The package is the folder that holds this library, whichever environment Python runs in.
void ImportOwnPackage() {
  Dl_info library;
  dladdr(reinterpret_cast<void*>(&ImportOwnPackage), &library);
  const std::filesystem::path folder = std::filesystem::absolute(library.dli_fname).parent_path();
  const py::dict modules = py::module_::import("sys").attr("modules");
  // An editable install keeps the Python files elsewhere, and a plain import finds them.
  if (modules.contains("seamjit") || !exists(folder / "__init__.py")) return;
  const py::module_ util = py::module_::import("importlib.util");
  const py::object spec =
      util.attr("spec_from_file_location")("seamjit", PathToPython(folder / "__init__.py"));
  const py::object package = util.attr("module_from_spec")(spec);
  modules["seamjit"] = package;
  try {
    spec.attr("loader").attr("exec_module")(package);
  } catch (const py::error_already_set&) {
    modules.attr("pop")("seamjit");
    throw;
  }
}

void RequirePackage(const char* name) {
  if (!py::module_::import("importlib.util").attr("find_spec")(name).is_none()) return;
  const py::object prefix = py::module_::import("sys").attr("prefix");
  throw Error("ModuleNotFoundError",
              ToUtf8(py::str("seamjit needs {0}, which the Python environment at {1} lacks: "
                             "install it there with `pip install {0}`")
                         .format(name, prefix)));
}

// OpenBLAS starts its threads as it loads, and only this variable can stop it.
void ImportNumPy(int threads) {
  constexpr const char* kVariable = "OPENBLAS_NUM_THREADS";
  const bool is_ours = std::getenv(kVariable) == nullptr;
  if (is_ours) setenv(kVariable, std::to_string(threads).c_str(), 1);
  const py::object numpy = Steal(PyImport_ImportModule("numpy"));
  if (is_ours) unsetenv(kVariable);
  if (!numpy) throw py::error_already_set();
}

// Importing the package's extension module initialises the compiler's library.
void LoadCompiler(const HostOptions& options) {
  const bool is_first_user = !py::module_::import("sys").attr("modules").contains("seamjit");
  if (host_module == nullptr) {
    // An earlier Host may have missed a package that has been installed since.
    py::module_::import("importlib").attr("invalidate_caches")();
    RequirePackage("numpy");
    RequirePackage("llvmlite");
    ImportNumPy(std::max(options.threads.value_or(1), 1));
    ImportOwnPackage();
  }
  const py::module_ package = py::module_::import("seamjit");
  if (is_first_user && package.attr("_environment").attr("NUM_THREADS").is_none()) {
    package.attr("set_num_threads")(1);
  }
  if (is_first_user || options.cache)
    py::module_::import("seamjit._cache").attr("enabled") = options.cache;
  if (host_module == nullptr) {
    py::object module = py::module_::import("seamjit._scripts").attr("host_module")();
    host_module = module.release().ptr();
  }
  if (options.threads) package.attr("set_num_threads")(*options.threads);
}

void WatchForShutdown() {
  py::module_::import("atexit").attr("register")(py::cpp_function([] {
    if (process_is_exiting) return;  // Python lives on, for the destructors of static objects.
    was_shut_down = true;
    interpreter_is_running = false;
  }));
}

// The part of finalising that scripts can observe.
void RunExitHandlers() {
  if (!IsRunning() || host_module == nullptr) return;
  const Gil gil;
  process_is_exiting = true;
  try {
    py::module_::import("seamjit._scripts").attr("finish")();
  } catch (py::error_already_set& error) {
    error.discard_as_unraisable("seamjit's exit handler");
  }
}

void StartOnce(const HostOptions& options, const char* default_python) {
  static std::mutex mutex;
  static auto& started_from = *new std::filesystem::path();
  const std::scoped_lock lock(mutex);
  if (was_shut_down) ThrowShutDown();
#ifdef Py_GIL_DISABLED
  throw Error("RuntimeError", "the host needs a Python with a GIL, and this one is free-threaded");
#endif
  if (Py_IsInitialized() == 0) {
    const auto python = FindPython(options.python.empty() ? default_python : options.python);
    StartPython(python, options.write_bytecode);
    started_from = python;
    std::atexit(RunExitHandlers);
  } else if (!options.python.empty() && !started_from.empty() &&
             !equivalent(FindPython(options.python).parent_path(), started_from.parent_path())) {
    throw Error("RuntimeError", "cannot use " + options.python.string() +
                                    ": a process has one Python, and this one already runs " +
                                    started_from.string());
  }
  interpreter_is_running = true;
}

}  // namespace

void EnsureInterpreter(const HostOptions& options, const char* default_python) {
  StartOnce(options, default_python);
  // Imports release the GIL, so it does not keep two first Hosts apart.
  static std::recursive_mutex loading;
  WithPython([&] {
    std::unique_lock lock(loading, std::defer_lock);
    {
      const py::gil_scoped_release released;
      lock.lock();
    }
    static bool is_watching = false;
    if (!std::exchange(is_watching, true)) WatchForShutdown();
    LoadCompiler(options);
  });
}

void ThrowShutDown() {
  if (!was_shut_down) throw Error("RuntimeError", "Python is not running: make a Host first");
  throw Error("RuntimeError",
              "Python has been shut down, and NumPy cannot be loaded into it again");
}

py::module_ HostModule() { return py::reinterpret_borrow<py::module_>(host_module); }

}  // namespace seamjit::host
