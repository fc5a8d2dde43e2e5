// Where machine code meets C++: calls of registered functions, and functions that C++ calls.
#pragma once

#include "exec/foreign/foreign_function.h"
#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// Null where the call must go through Python.
Ref CallForeign(Tracer& t, const ForeignFunction& function, const Arguments& arguments);

// Reads the region's entry types from the words, as the parameters that C++ declared.
Refs ForeignParameters(Tracer& t, const ForeignType& parameters);
// The words in which the state's only operand goes back to C++: its object, or else a null and
// then its words.
Ids ForeignResults(Tracer& t, const ForeignType& result);

}  // namespace seamjit::exec::specialize
