// Catches the Error that a test expects.
#pragma once

#include <doctest/doctest.h>
#include <seamjit/error.h>

#include <string>
#include <string_view>

namespace seamjit::testing {

template <typename Action>
Error ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {"no error", ""};
}

inline bool Mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace seamjit::testing
