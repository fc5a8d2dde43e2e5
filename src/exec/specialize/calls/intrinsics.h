// The native forms of the functions in interp/intrinsics.h.
#pragma once

#include "exec/specialize/tracer.h"
#include "interp/intrinsics.h"

namespace seamjit::exec::specialize {

// Null where CPython must make the call.
Ref CallIntrinsic(Tracer& t, Intrinsic intrinsic, const Refs& arguments);

}  // namespace seamjit::exec::specialize
