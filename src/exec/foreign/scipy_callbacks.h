// C functions, in the forms that SciPy takes, which call a jitted function with no boxing.
#pragma once

#include "interp/python.h"

namespace seamjit::exec {

// Each gives a capsule of the C function, the address of its user data, and the owner of that data.
// An integrand cannot report failure, so its exception is raised once Python runs again, through
// the exception class that `carrier_of` makes for it.
py::tuple NewIntegrand(py::object jitted, py::object carrier_of);
py::tuple NewWindowFilter(py::object jitted);

}  // namespace seamjit::exec
