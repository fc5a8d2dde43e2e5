// Whether the layouts in this folder describe the Python that we are built for. If they do not, no
// function gets a graph, and nothing may rely on them or on there being a GIL.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// Why functions run as their originals, or null.
#ifdef Py_GIL_DISABLED
constexpr const char* kWhyPythonIsUnknown = "seamjit does not compile on a free-threaded Python";
#elif PY_VERSION_HEX >= 0x03100000
constexpr const char* kWhyPythonIsUnknown = "seamjit does not compile on a Python after 3.15";
#else
constexpr const char* kWhyPythonIsUnknown = nullptr;
#endif

constexpr bool kIsPythonKnown = kWhyPythonIsUnknown == nullptr;

}  // namespace seamjit::interp
