// The exception that the host throws.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace seamjit {

namespace host {
class SharedObject;
}

// A Python exception, or a failure that the host describes as one. what() is "type: message".
class Error : public std::runtime_error {
 public:
  Error(std::string type, std::string message, std::string traceback = {},
        std::shared_ptr<const host::SharedObject> exception = nullptr);

  // The name of the Python class, such as "ValueError".
  [[nodiscard]] const std::string& type() const noexcept;
  [[nodiscard]] const std::string& message() const noexcept;
  // As Python prints it. Empty if the error did not come from Python.
  [[nodiscard]] const std::string& traceback() const noexcept;
  // For the library: the Python exception, or null.
  [[nodiscard]] const host::SharedObject* exception() const noexcept;

 private:
  struct Details;
  std::shared_ptr<const Details> details_;  // Shared, so that a copy cannot throw.
};

}  // namespace seamjit
