// Methods of built-in types, such as `items.append`. In the table of native forms each goes by the
// C name of the type that defines it: "list.append", "collections.deque.pop".
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// `receiver.name` as a kMethod. Null unless its type is known and the method has a native form.
Ref BuiltinMethod(Tracer& t, const Ref& receiver, const std::string& name);
// The current op is a call. If its callee is an object that has only ever been one such method,
// bound earlier, checks that it is again and makes it a kMethod.
void RecogniseBoundMethod(Tracer& t);
// A kMethod's key in the table.
std::string NameOfMethod(const Value& method);

// Null unless the callee is a C method that has not been bound to its object.
PyObject* UnboundDescriptor(const Value& callee);

}  // namespace seamjit::exec::specialize
