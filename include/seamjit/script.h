// A loaded script.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace seamjit {

namespace host {
struct ScriptState;
}

// Python code with globals of its own. Copies refer to the same script, from any thread.
class Script {
 public:
  // The path of its file, or the name that was given with its source.
  [[nodiscard]] const std::string& name() const;

  // Reads the file again and runs it in fresh globals. A script from a string runs that again.
  // If it throws, the old version stays. Calls under way finish in the version that they began in.
  void reload() const;
  // The same, with new source.
  void reload_string(std::string_view source) const;

 private:
  friend class Host;
  explicit Script(std::shared_ptr<host::ScriptState> state) : state_(std::move(state)) {}

  std::shared_ptr<host::ScriptState> state_;
};

}  // namespace seamjit
