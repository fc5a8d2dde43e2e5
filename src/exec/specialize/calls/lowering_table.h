// Calls of known functions, through the table of their native forms.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// `name` is a key of the table.
bool HasLowering(std::string_view name);
std::vector<std::string> LoweringNames();
// For the table: a native form that takes no keywords.
Lowering Positional(size_t least, size_t most, std::function<Ref(Tracer&, const Refs&)> lower);

// The current op is a call. Null where CPython must make it.
Ref CallBuiltin(Tracer& t, const std::vector<std::string>& keywords);

// Calls a C function that only computes a number from numbers. It needs no frame, and is no effect.
Ref CallPure(Tracer& t, const Arguments& arguments);

}  // namespace seamjit::exec::specialize
