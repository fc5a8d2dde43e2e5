// Scopes that stop the scripts that their thread runs. Each must end on the thread that began it.
//
// Once one has fired, the call under way throws Error, and so does every later call in the scope.
// The first one in a process starts a thread, which does the interrupting.
#pragma once

#include <chrono>
#include <memory>
#include <stop_token>

namespace seamjit {

namespace host {
class Watch;
}

// The Error's type is "DeadlineExceeded".
class [[nodiscard]] Deadline {
 public:
  explicit Deadline(std::chrono::steady_clock::time_point when);
  explicit Deadline(std::chrono::duration<double> from_now);
  ~Deadline();

 private:
  std::unique_ptr<host::Watch> watch_;
};

// Fires when any thread requests a stop. The Error's type is "Cancelled".
class [[nodiscard]] Cancellation {
 public:
  explicit Cancellation(std::stop_token token);
  ~Cancellation();

 private:
  struct Fire {
    host::Watch* watch;
    void operator()() const;
  };

  std::unique_ptr<host::Watch> watch_;
  std::stop_callback<Fire> on_stop_;
};

}  // namespace seamjit
