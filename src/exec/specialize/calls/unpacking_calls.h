// Calls with starred arguments, which become plain calls where the tuples are native.
#pragma once

#include <optional>

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The tuple of a starred argument's items, or null.
Ref SpreadArgument(Tracer& t, const Ref& iterable);

// The current op is a py.call_unpacking. Gives what CallFunction does.
std::optional<Ref> CallUnpacking(Tracer& t, const Step& step);

}  // namespace seamjit::exec::specialize
