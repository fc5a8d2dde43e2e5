// Globals, module attributes and cells, read once on entry wherever they have been seen to stay
// put.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// What is at `path` from `parent` (null for a path with none), or null if it cannot be assumed.
Ref Assume(Tracer& t, const Value* parent, Path path);
// The very object that is there. Null if there is none.
PyObject* AssumeIdentity(Tracer& t, const Value* parent, Path path);
// What has a native meaning only because of which object it is.
bool IsKnownByIdentity(PyObject* object);
// An object that the region knows by identity, as a place for paths to start from.
Ref FixedObject(Tracer& t, PyObject* object);

// Whether np.errstate ignores these errors, for as long as the region runs.
bool AssumeIgnored(Tracer& t, int errors);

// These give null where CPython must do the op.
Ref LoadGlobal(Tracer& t, const std::string& name);
Ref LoadModuleAttribute(Tracer& t, const Value& module, const std::string& name);
Ref LoadCell(Tracer& t, const Value& cell, const std::string& name);
Ref StoreCell(Tracer& t, const Value& cell, const Ref& content);

PyObject* Intern(Tracer& t, const std::string& name);

}  // namespace seamjit::exec::specialize
