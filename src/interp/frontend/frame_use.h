// Spots functions that only work with a real frame, or with CPython's own reference counts.
#pragma once

#include <vector>

#include "interp/frontend/names.h"
#include "interp/syntax.h"

namespace seamjit::interp {

// Throws Unsupported if `body` may look at its frame's variables or count references.
void RejectFrameUse(const std::vector<Node>& body, const Variables& variables);

}  // namespace seamjit::interp
