// Writing whole arrays, and calling precompiled kernels.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// `target[...] = source`, as the current op's one effect. False where NumPy must do it.
bool Assign(Tracer& t, const Ref& target, const Ref& source);
// The same for the one element of `array` at `address`.
bool AssignElement(Tracer& t, const Value& array, Id address, const Ref& source);
// As Assign, for memory that nothing else can see yet, which is no effect. Throws NoNativeForm.
void Initialise(Tracer& t, const Ref& target, const Ref& source);
// `element` and `source` are of the target's dtype. The caller notes any effect.
void Fill(Tracer& t, const Value& target, const Value& element);
void Copy(Tracer& t, const Value& target, const Value& source);

// Calls a kernel, and exits with `reason` if it fails. The words are followed by the owners of
// `arrays`, which keeps them alive. Results can then be read with Tracer::ReadWords.
void CallKernel(Tracer& t, const char* name, KernelFunction kernel, Ids words, const Refs& arrays,
                Reason reason = Reason::kDomain);

// A new vector that holds one NumPy scalar.
Ref ArrayOfOne(Tracer& t, const Value& scalar);
// The real (0) or imaginary (1) halves of a complex array in memory, as a view.
Ref ComplexHalf(Tracer& t, const Value& array, int half);
// A new array, cast to a complex dtype. Null for a cast from complex to real, which warns.
Ref CastWithComplex(Tracer& t, const Ref& array, Kind dtype);

}  // namespace seamjit::exec::specialize
