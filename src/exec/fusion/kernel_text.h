// Writes one variant of a fused loop as LLVM text, already in vectors. A row is done in wide steps,
// then narrow ones, then element by element; a short row of fixed length is a single step.
#pragma once

#include <string>

#include "exec/fusion/fused_loop.h"

namespace seamjit::exec::fusion {

std::string KernelText(const FusedLoop& loop, const Variant& variant);

}  // namespace seamjit::exec::fusion
