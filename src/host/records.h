// The structs that the application has registered, and the dtypes of its arrays. Needs the GIL.
#pragma once

#include "interp/python.h"
#include "seamjit/detail/type.h"

namespace seamjit::host {

// Gives every array inside `type` its dtype. Raises TypeError for a struct that is not registered.
detail::Type WithDtypes(detail::Type type);
detail::Signature WithDtypes(detail::Signature signature);

}  // namespace seamjit::host
