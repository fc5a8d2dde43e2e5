// The fields of the standard library's dates, times and durations.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Null for any other object or name.
Ref DateField(Tracer& t, const Value& value, const std::string& name);

}  // namespace seamjit::exec::specialize
