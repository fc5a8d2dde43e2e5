// Writes C++ values as words, and reads them back. Each Marshal<T> has:
//   kWords                       how many words a T takes
//   Describe(writable)           its Type, where `writable` applies to what it owns, not views
//   Lend(value, words, scratch)  words that point into the value, and into the scratch
//   Take(words)                  a copy, or a view if T is one
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <forward_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "seamjit/detail/type.h"

namespace seamjit::detail {

using Scratch = std::forward_list<std::shared_ptr<const void>>;

template <typename T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
template <typename T>
concept Numeric = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_enum_v<T> || Complex<T>;

template <Numeric T>
constexpr Number NumberOf() {
  if constexpr (std::is_enum_v<T>) {
    return NumberOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return Number::kBool;
  } else if constexpr (std::is_integral_v<T>) {
    const auto narrowest = std::is_signed_v<T> ? Number::kInt8 : Number::kUint8;
    return static_cast<Number>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  } else if constexpr (Complex<T>) {
    return sizeof(T) == 8 ? Number::kComplex64 : Number::kComplex128;
  } else {
    return sizeof(T) == 4 ? Number::kFloat32 : Number::kFloat64;
  }
}

template <typename Element>
Type ArrayType(std::vector<int64_t> extents, int unit_axis, bool writable) {
  Type type{.shape = Shape::kArray, .words = ArrayWords(extents.size())};
  if constexpr (Numeric<Element>) {
    type.number = NumberOf<Element>();
  } else {
    type.record = &typeid(Element);
  }
  type.extents = std::move(extents);
  type.unit_axis = unit_axis;
  type.alignment = alignof(Element);
  type.writable = writable;
  return type;
}

template <typename... Sizes>
void LendArray(Word* words, const void* data, Sizes... extents_then_strides) {
  words[kArrayData].pointer = const_cast<void*>(data);
  words[kArrayOwner].pointer = nullptr;
  words += kArrayExtents;
  (((words++)->integer = static_cast<int64_t>(extents_then_strides)), ...);
}

// Any other type is a struct that Host::record describes.
template <typename T>
struct Marshal {
  static_assert(std::is_class_v<T> && std::is_trivially_destructible_v<T>,
                "seamjit cannot pass this type: a struct must own nothing, as it may be copied");
  static constexpr bool kIsStruct = true;
  static constexpr size_t kWords = ArrayWords(0);
  static Type Describe(bool writable) { return ArrayType<T>({}, kAny, writable); }
  static void Lend(const T& value, Word* words, Scratch&) { LendArray(words, &value); }
  static T& Take(const Word* words) { return *static_cast<T*>(words->pointer); }
};

template <typename T>
using MarshalOf = Marshal<std::remove_cvref_t<T>>;
template <typename T>
concept Struct = Marshal<T>::kIsStruct;
template <typename T>
concept Element = Numeric<T> || Struct<T>;
template <typename T>
concept View = MarshalOf<T>::kIsView;

template <>
struct Marshal<void> {
  static constexpr size_t kWords = 0;
  static Type Describe(bool /*writable*/) { return {}; }
};

template <Numeric T>
struct Marshal<T> {
  static constexpr size_t kWords = Complex<T> ? 2 : 1;
  static Type Describe(bool /*writable*/) { return {Shape::kNumber, kWords, NumberOf<T>()}; }
  static void Lend(T value, Word* words, Scratch&) {
    if constexpr (Complex<T>) {
      words[0].real = value.real();
      words[1].real = value.imag();
    } else if constexpr (std::is_floating_point_v<T>) {
      words->real = value;
    } else {
      words->integer = static_cast<int64_t>(value);
    }
  }
  static T Take(const Word* words) {
    if constexpr (Complex<T>) {
      return T(std::complex<double>(words[0].real, words[1].real));
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(words->real);
    } else {
      return static_cast<T>(words->integer);
    }
  }
};

template <typename T>
  requires(std::is_convertible_v<const T&, std::string_view>)
struct Marshal<T> {
  static constexpr bool kIsView = !std::is_same_v<T, std::string>;
  static constexpr size_t kWords = 2;
  static Type Describe(bool /*writable*/) { return {Shape::kText, kWords}; }
  static void Lend(const T& value, Word* words, Scratch&) {
    if constexpr (std::is_pointer_v<T>) {
      if (value == nullptr) throw std::invalid_argument("a script cannot be given a null string");
    }
    const std::string_view text = value;
    words[0].pointer = const_cast<char*>(text.data());
    words[1].integer = std::ssize(text);
  }
  static auto Take(const Word* words) {
    const auto* text = static_cast<const char*>(words[0].pointer);
    if constexpr (std::is_pointer_v<T>) {
      return text;
    } else {
      return T(text, words[1].integer);
    }
  }
};

// Elements that lie side by side.
template <typename T, size_t kExtent>
struct Contiguous {
  static constexpr size_t kWords = ArrayWords(1);
  static Type Describe(bool writable) {
    return ArrayType<T>({kExtent == std::dynamic_extent ? kAny : int64_t{kExtent % INT64_MAX}}, 0,
                        writable);
  }
  static void Lend(std::span<const T> items, Word* words, Scratch&) {
    LendArray(words, items.data(), items.size(), sizeof(T));
  }
  static std::span<T, kExtent> Items(const Word* words) {
    return std::span<T, kExtent>(static_cast<T*>(words->pointer), words[kArrayExtents].integer);
  }
};

template <typename T, size_t kExtent>
struct Marshal<std::span<T, kExtent>> : Contiguous<std::remove_const_t<T>, kExtent> {
  using Base = Contiguous<std::remove_const_t<T>, kExtent>;
  static_assert(Element<std::remove_const_t<T>>, "a span must hold numbers or structs");
  static constexpr bool kIsView = true;
  static Type Describe(bool /*writable*/) { return Base::Describe(!std::is_const_v<T>); }
  static std::span<T, kExtent> Take(const Word* words) { return Base::Items(words); }
};

template <typename T, size_t kExtent>
struct Marshal<std::array<T, kExtent>> : Contiguous<T, kExtent> {
  static_assert(Element<T>, "a std::array must hold numbers or structs");
  static std::array<T, kExtent> Take(const Word* words) {
    std::array<T, kExtent> items;
    std::copy_n(static_cast<const T*>(words->pointer), kExtent, items.begin());
    return items;
  }
};

template <typename T>
  requires(Element<T> && !std::is_same_v<T, bool>)
struct Marshal<std::vector<T>> : Contiguous<T, std::dynamic_extent> {
  static std::vector<T> Take(const Word* words) {
    const std::span<const T> items = Contiguous<T, std::dynamic_extent>::Items(words);
    return {items.begin(), items.end()};
  }
};

// Any other vector is copied, to a list.
template <typename T>
struct Marshal<std::vector<T>> {
  static constexpr bool kIsList = true;
  static constexpr bool kIsView = View<T>;
  static constexpr size_t kWords = 2;
  static Type Describe(bool /*writable*/) {
    return {.shape = Shape::kList, .words = kWords, .items = {Marshal<T>::Describe(false)}};
  }
  static void Lend(const std::vector<T>& items, Word* words, Scratch& scratch) {
    const auto storage = std::make_shared<std::vector<Word>>(items.size() * Marshal<T>::kWords);
    scratch.push_front(storage);
    for (size_t i = 0; i < items.size(); ++i) {
      Marshal<T>::Lend(items[i], storage->data() + (i * Marshal<T>::kWords), scratch);
    }
    words[0].pointer = storage->data();
    words[1].integer = std::ssize(items);
  }
  static std::vector<T> Take(const Word* words) {
    std::vector<T> items;
    const auto* item = static_cast<const Word*>(words[0].pointer);
    for (int64_t i = 0; i < words[1].integer; ++i, item += Marshal<T>::kWords) {
      items.push_back(Marshal<T>::Take(item));
    }
    return items;
  }
};

// Values one after another, as in a tuple or a call.
template <typename... Ts>
struct Sequence {
  static constexpr bool kIsView = (View<Ts> || ...);
  static constexpr size_t kWords = (MarshalOf<Ts>::kWords + ... + 0);
  static Type Group(std::vector<Type> items) {
    return {.shape = Shape::kTuple, .words = kWords, .items = std::move(items)};
  }
  static Type Describe([[maybe_unused]] bool writable) {
    return Group(
        {MarshalOf<Ts>::Describe(writable && !std::is_const_v<std::remove_reference_t<Ts>>)...});
  }
  static void LendEach([[maybe_unused]] Word* words, [[maybe_unused]] Scratch& scratch,
                       const Ts&... values) {
    ((MarshalOf<Ts>::Lend(values, words, scratch), words += MarshalOf<Ts>::kWords), ...);
  }
  template <typename Use>
  static decltype(auto) TakeEach([[maybe_unused]] const Word* words, Use&& use) {
    constexpr std::array<size_t, sizeof...(Ts) + 1> kOffsets = [] {
      std::array<size_t, sizeof...(Ts) + 1> offsets = {0, MarshalOf<Ts>::kWords...};
      for (size_t i = 1; i < offsets.size(); ++i) offsets[i] += offsets[i - 1];
      return offsets;
    }();
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) -> decltype(auto) {
      return use(MarshalOf<Ts>::Take(words + kOffsets[kIndex])...);
    }(std::index_sequence_for<Ts...>{});
  }
};

template <typename Tuple, typename... Ts>
struct TupleMarshal : Sequence<Ts...> {
  static void Lend(const Tuple& tuple, Word* words, Scratch& scratch) {
    std::apply([&](const Ts&... items) { Sequence<Ts...>::LendEach(words, scratch, items...); },
               tuple);
  }
  static Tuple Take(const Word* words) {
    return Sequence<Ts...>::TakeEach(
        words, [](auto&&... items) { return Tuple(std::forward<decltype(items)>(items)...); });
  }
};
template <typename... Ts>
struct Marshal<std::tuple<Ts...>> : TupleMarshal<std::tuple<Ts...>, Ts...> {};
template <typename A, typename B>
struct Marshal<std::pair<A, B>> : TupleMarshal<std::pair<A, B>, A, B> {};

// An array or a struct that Python may keep, and so never copies.
template <typename T>
struct Marshal<std::shared_ptr<T>> {
  static constexpr size_t kWords = MarshalOf<T>::kWords;
  static Type Describe(bool /*writable*/) {
    Type type = MarshalOf<T>::Describe(!std::is_const_v<T>);
    if (type.shape != Shape::kArray) {
      throw std::invalid_argument("only an array or a struct can be shared with a script");
    }
    return type;
  }
  static void Lend(const std::shared_ptr<T>& shared, Word* words, Scratch& scratch) {
    if (!shared) throw std::invalid_argument("a script cannot be given a null std::shared_ptr");
    MarshalOf<T>::Lend(*shared, words, scratch);
    words[kArrayOwner].pointer = &scratch.emplace_front(shared);
  }
};

// Runs `produce` with a receiver, and gives the value that it was shown.
template <typename T, typename Produce>
T Receive(const Produce& produce) {
  if constexpr (std::is_void_v<T>) {
    produce(Receiver{[](void*, const Word*) {}, nullptr});
  } else {
    static_assert(!View<T> && !std::is_reference_v<T>,
                  "a view of a script's value would dangle: ask for a type that owns its data");
    std::optional<T> value;
    produce(Receiver{[](void* target, const Word* words) {
                       static_cast<std::optional<T>*>(target)->emplace(MarshalOf<T>::Take(words));
                     },
                     &value});
    return *std::move(value);  // NOLINT(bugprone-unchecked-optional-access): or `produce` threw.
  }
}

}  // namespace seamjit::detail
