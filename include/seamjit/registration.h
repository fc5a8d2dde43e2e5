// Describes the application's functions and structs, for Host::def and Host::record.
#pragma once

#include <exception>
#include <functional>
#include <string>

#include "seamjit/detail/marshal_eigen.h"

namespace seamjit {
namespace detail {

template <typename Deduced>
struct Registered;

template <typename Result, typename... Parameters>
struct Registered<std::function<Result(Parameters...)>> {
  template <typename T>
  static constexpr bool kIsChanged = std::is_same_v<T, std::remove_cvref_t<T>&>;
  static_assert(((!kIsChanged<Parameters> || Struct<std::remove_cvref_t<Parameters>>) && ...),
                "to change a script's array, take a std::span or an Eigen::Ref by value");

  static Signature Describe() {
    return {Sequence<Parameters...>::Group(
                {MarshalOf<Parameters>::Describe(kIsChanged<Parameters>)...}),
            MarshalOf<Result>::Describe(true)};
  }

  template <typename Callable>
  static bool Call(void* function, Word* words, const Receiver* receiver) try {
    // The result may view an argument, so it is received before they are destroyed.
    Sequence<Parameters...>::TakeEach(words, [&](auto&&... arguments) {
      auto& callable = *static_cast<Callable*>(function);
      if constexpr (std::is_void_v<Result>) {
        callable(std::forward<decltype(arguments)>(arguments)...);
        if (receiver != nullptr) (*receiver)(words);
      } else {
        Scratch scratch;
        const Result& result = callable(std::forward<decltype(arguments)>(arguments)...);
        MarshalOf<Result>::Lend(result, words, scratch);
        if (receiver != nullptr) (*receiver)(words);
      }
    });
    return true;
  } catch (...) {
    words->pointer = new std::exception_ptr(std::current_exception());
    return false;
  }
};

template <typename Member>
Type FieldType() {
  if constexpr (std::is_array_v<Member>) {
    Type type = FieldType<std::remove_extent_t<Member>>();
    type.extents.insert(type.extents.begin(), std::extent_v<Member>);
    if (type.unit_axis != kAny) ++type.unit_axis;
    return type;
  } else if constexpr (Numeric<Member>) {
    return ArrayType<Member>({}, kAny, true);
  } else {
    static_assert(std::is_trivially_destructible_v<Member> && !View<Member>,
                  "a field must be a number, a struct, or an array of fixed size");
    return Marshal<Member>::Describe(true);
  }
}

}  // namespace detail

template <typename Struct>
struct Field : detail::Field {};

// A member of a struct, which scripts see under this name.
template <typename Struct, typename Member>
Field<Struct> field(std::string name, Member Struct::* member) {
  alignas(Struct) static char storage[sizeof(Struct)];
  const auto* address = &(reinterpret_cast<const Struct*>(storage)->*member);
  const auto offset = static_cast<size_t>(reinterpret_cast<const char*>(address) - storage);
  return {{std::move(name), offset, detail::FieldType<std::remove_cv_t<Member>>()}};
}

}  // namespace seamjit
