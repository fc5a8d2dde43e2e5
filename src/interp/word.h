// Machine words, which the C++ host's public headers share.
#pragma once

#include "seamjit/detail/word.h"

namespace seamjit::interp {

using detail::Word;

}  // namespace seamjit::interp
