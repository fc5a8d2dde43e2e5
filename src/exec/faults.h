// Keeps a failure of the compiler from becoming a failure of the user's program.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace seamjit::exec {

constexpr uintptr_t kStackToCompile = uintptr_t{256} * 1024;

// Runs some work of the compiler's. Returns why it did not finish, or nothing if it did.
std::string Attempt(const std::function<void()>& work);

}  // namespace seamjit::exec
