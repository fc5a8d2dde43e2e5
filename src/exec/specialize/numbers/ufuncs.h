// NumPy's ufuncs on scalars. The exact ones are inline, and the rest run NumPy's own loop.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

Ref CallUfunc(Tracer& t, PyUFuncObject* ufunc, const Arguments& arguments);
// The same, for a function of scipy.special.
Ref CallSpecialFunction(Tracer& t, PyUFuncObject* ufunc, const Arguments& arguments);

// The dtypes, inputs first, of the loop that NumPy picks. Empty if one has no native form.
std::vector<Kind> ResolveUfunc(PyUFuncObject* ufunc, const std::vector<Kind>& operands);
// That loop's index in the ufunc's table, or kNone.
int FindLoop(const PyUFuncObject* ufunc, const std::vector<Kind>& dtypes);

}  // namespace seamjit::exec::specialize
