// Runs a check on both sides of compilation.
#pragma once

#include <doctest/doctest.h>

namespace seamjit::testing {

// The last of the calls must stay in machine code.
template <typename Handle, typename Check>
void UntilNative(const Handle& handle, const Check& check) {
  constexpr int kCalls = 700;  // Enough for a function to be compiled, and compiled again.
  for (int i = 0; i < kCalls; ++i) check();
  const auto before = handle.stats();
  check();
  const auto after = handle.stats();
  CHECK(after.native_entries > before.native_entries);
  CHECK(after.exits == before.exits);
  CHECK(after.fallback_calls == before.fallback_calls);
}

}  // namespace seamjit::testing
