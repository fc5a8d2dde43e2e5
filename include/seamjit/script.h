// A loaded script.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "seamjit/function.h"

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

  // A handle to a function, such as `function<double(Eigen::Ref<const Eigen::VectorXd>)>("cost")`.
  template <typename Signature>
  [[nodiscard]] Function<Signature> function(const std::string& name) const {
    return Function<Signature>(NewHandle(name, Function<Signature>::Describe()));
  }

  // A copy of a global.
  template <typename T>
  [[nodiscard]] T get(const std::string& name) const {
    return detail::Receive<T>([&](detail::Receiver receiver) {
      Read(name, detail::Marshal<T>::Describe(false), receiver);
    });
  }

  // Sets a global to a copy of the value, or to the data that a std::shared_ptr holds. Each later
  // version of the script starts with it too.
  template <typename T>
  void set(const std::string& name, const T& value) const {
    detail::Word words[detail::Marshal<T>::kWords + 1];
    detail::Scratch scratch;
    detail::Marshal<T>::Lend(value, words, scratch);
    Write(name, detail::Marshal<T>::Describe(true), words);
  }

 private:
  friend class Host;
  [[nodiscard]] std::shared_ptr<host::Handle> NewHandle(const std::string& name,
                                                        detail::Signature signature) const;
  void Read(const std::string& name, const detail::Type& type, detail::Receiver receiver) const;
  void Write(const std::string& name, const detail::Type& type, const detail::Word* words) const;
  explicit Script(std::shared_ptr<host::ScriptState> state) : state_(std::move(state)) {}

  std::shared_ptr<host::ScriptState> state_;
};

}  // namespace seamjit
