// A second, large C stack for a thread whose own is small or nearly used up. CPython's calls take
// no C stack and ours do, so without it we would fail where the original does not.
#pragma once

#include <functional>

namespace seamjit::exec {

// False, with nothing run, if the stack is in use or cannot be had. Needs the GIL.
bool TryOnSpareStack(const std::function<void()>& work);

}  // namespace seamjit::exec
