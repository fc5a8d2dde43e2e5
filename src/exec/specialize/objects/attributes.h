// Attributes of instances and of classes. Each gives null where CPython must do the op.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The current op reads or writes an attribute of its first operand.
Ref LoadAttribute(Tracer& t, const std::string& name);
Ref StoreAttribute(Tracer& t, const std::string& name);

// What object.__setattr__ does to the instance in operand `instance`, with the last operand.
Ref StoreField(Tracer& t, size_t instance, const std::string& name);

}  // namespace seamjit::exec::specialize
