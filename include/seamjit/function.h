// A typed handle to a script's function.
#pragma once

#include <cstdint>
#include <memory>

#include "seamjit/detail/marshal_eigen.h"

namespace seamjit {

// What a handle's function has done. All but `calls` start again when its script is reloaded.
struct Stats {
  int64_t calls = 0;
  int64_t compilations = 0;
  int64_t native_entries = 0;
  int64_t exits = 0;
  int64_t fallback_calls = 0;
};

namespace host {
class Handle;
void Call(Handle& handle, const detail::Word* arguments, detail::Receiver result);
void CompileAhead(Handle& handle, const detail::Word* arguments);
Stats StatsOf(Handle& handle);
}  // namespace host

template <typename Signature>
class Function;

// Any thread may call it, without the GIL. It follows its script through reloads.
template <typename Result, typename... Parameters>
class Function<Result(Parameters...)> {
 public:
  // Throws Error if the script raises, or returns something that is not a Result.
  Result operator()(Parameters... arguments) const {
    const Lent lent(arguments...);
    return detail::Receive<Result>(
        [&](detail::Receiver result) { host::Call(*handle_, lent.words, result); });
  }

  // Compiles for arguments laid out like these, and runs nothing. From then on no call pauses to
  // compile, until the script is reloaded. Compiling again takes in what the calls have shown.
  void compile(Parameters... arguments) const {
    host::CompileAhead(*handle_, Lent(arguments...).words);
  }

  [[nodiscard]] Stats stats() const { return host::StatsOf(*handle_); }

 private:
  friend class Script;
  using Arguments = detail::Sequence<Parameters...>;

  template <typename T>
  static constexpr bool kIsListToChange =
      std::is_same_v<T, std::remove_cvref_t<T>&> && requires { detail::MarshalOf<T>::kIsList; };
  static_assert(
      !(kIsListToChange<Parameters> || ...),
      "this vector is copied to a list, so a script's changes would be lost: make it const");

  struct Lent {
    explicit Lent(const Parameters&... arguments) {
      Arguments::LendEach(words, scratch, arguments...);
    }
    detail::Word words[Arguments::kWords + 1];
    detail::Scratch scratch;
  };

  static detail::Signature Describe() {
    return {Arguments::Describe(true), detail::MarshalOf<Result>::Describe(false)};
  }
  explicit Function(std::shared_ptr<host::Handle> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<host::Handle> handle_;
};

}  // namespace seamjit
