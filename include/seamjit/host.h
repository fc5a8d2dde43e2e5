// Runs Python scripts inside a C++ program. This header includes all the others.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "seamjit/error.h"
#include "seamjit/interrupt.h"
#include "seamjit/output.h"

#include "seamjit/registration.h"
#include "seamjit/script.h"

// The CMake target seamjit::host defines it as the Python whose environment holds the package.
#ifndef SEAMJIT_PYTHON_EXECUTABLE
#define SEAMJIT_PYTHON_EXECUTABLE ""
#endif

namespace seamjit {

// Each member has an initialiser, so that leaving it out of `{.threads = 4}` draws no warning.
struct HostOptions {
  // A Python environment, or its executable, in place of the one that the program was built
  // against.
  std::filesystem::path python = {};
  // How many threads large array operations may use. Unless it is set, they start none.
  std::optional<int> threads = std::nullopt;
  // Whether imports may write __pycache__ folders.
  bool write_bytecode = false;
  // Whether machine code may be kept in the disk cache.
  bool cache = false;
};

// Starts Python, or joins the interpreter that is running. A process has one interpreter, which all
// its Hosts share and which outlives them. The calling thread is left without the GIL, unless it
// held it before.
class Host {
 public:
  explicit Host(const HostOptions& options = {}) : Host(options, SEAMJIT_PYTHON_EXECUTABLE) {}

  // Each runs the script's top-level code. `name` is what tracebacks call it.
  Script load(const std::filesystem::path& path) const;
  Script load_string(std::string_view source, std::string_view name = "script") const;

  // Sends `sink` what scripts write on any thread, unless an OutputCapture takes it. There is one
  // sink for the process, and it stays until it is replaced. Null restores the standard streams.
  void on_output(OutputSink sink) const;

  // Puts a function or lambda in the module that scripts import as `host`. It may be called on any
  // thread that calls a script, with or without the GIL.
  template <typename Callable>
  void def(const std::string& name, Callable callable, Effects effects = Effects::kAny) const {
    using Registered = detail::Registered<decltype(std::function(callable))>;
    AddFunction(name, Registered::Describe(), effects, Registered::template Call<Callable>,
                std::make_shared<Callable>(std::move(callable)));
  }

  // Lets scripts see these fields of a struct. Its NumPy dtype goes in the module `host`.
  template <typename Struct, typename... Owners>
  void record(const std::string& name, const Field<Owners>&... fields) const {
    static_assert((std::is_same_v<Struct, Owners> && ...), "a field is not this struct's own");
    AddRecord(name, typeid(Struct), sizeof(Struct), {fields...});
  }

 private:
  static void AddFunction(const std::string& name, detail::Signature signature, Effects effects,
                          detail::Thunk thunk, std::shared_ptr<void> function);
  static void AddRecord(const std::string& name, const std::type_info& type, size_t size,
                        const std::vector<detail::Field>& fields);
  Host(const HostOptions& options, const char* default_python);
};

}  // namespace seamjit
