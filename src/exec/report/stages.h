// A jitted function's graphs as text, at any stage.
#pragma once

#include <string>
#include <vector>

#include "exec/jit_function.h"

namespace seamjit::exec {

std::vector<std::string> StageNames();

// A generic stage shows the function itself. A later one shows every region compiled so far.
std::string PrintStage(const JitFunction& function, const std::string& stage);

}  // namespace seamjit::exec
