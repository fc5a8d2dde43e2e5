// Asks scipy.special how it treats its errors, once after each time that Python has run.
#pragma once

#include "exec/regions/activation.h"

namespace seamjit::exec {

bool SpecialErrorsAreIgnored(Activation* activation);

}  // namespace seamjit::exec
