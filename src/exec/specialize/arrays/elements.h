// Array elements in memory.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The register type of a number, or of each half of a complex one.
Type MachineType(Kind kind);
inline PyObject* DtypeObject(Kind dtype) { return InfoOf(dtype).dtype; }

Id ElementAddress(Tracer& t, const Value& array, const Ids& indices);
Ref LoadElement(Tracer& t, const Value& array, Id address);
// `element` is of the array's dtype. The caller notes the effect, if the store can be seen.
void StoreElement(Tracer& t, const Value& array, Id address, const Value& element);

// The two words that hold a number's bytes for the runtime.
Ids ElementWords(Tracer& t, const Value& element);

}  // namespace seamjit::exec::specialize
