// Keeps a failure of the compiler from becoming a failure of the user's program.
#pragma once

#include <functional>
#include <string>

namespace seamjit::exec {

// Runs `work` with the C stack and the depth of recursion that compiling takes, or throws.
void WithRoomToCompile(const std::function<void()>& work);

// Runs some work of ours. Returns why it did not finish, or nothing if it did.
std::string Attempt(const std::function<void()>& work);
// Both of those.
std::string AttemptToCompile(const std::function<void()>& work);

constexpr const char* kTooLittleStack = "there was too little stack to compile it";

// Whether trying again would only fail again.
bool IsLasting(const std::string& fault);

}  // namespace seamjit::exec
