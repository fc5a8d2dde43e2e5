// The order in which a function's locals die when it ends, which finalisers can see.
#pragma once

#include <cstddef>

#include "interp/python.h"

namespace seamjit::interp {

// From 3.14 the last goes first.
template <typename Locals, typename Clear>
void InClearingOrder(const Locals& locals, const Clear& clear) {
  for (size_t i = 0; i < locals.size(); ++i) {
    clear(locals[PY_VERSION_HEX >= 0x030E0000 ? locals.size() - 1 - i : i]);
  }
}

}  // namespace seamjit::interp
