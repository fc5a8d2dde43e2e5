// Calls of Python functions: inlined behind a check of their code, or native if they are recursive.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Nothing if CPython must make the call; a null result if no path returns from it.
std::optional<Ref> CallFunction(Tracer& t, const Step& step);

struct PythonCall {
  Ref function;
  Refs arguments;  // The last are named by `keywords`.
  std::vector<std::string> keywords;
  // What an exit needs to finish the op after the call: see Frame::FinishMethod. Afterwards all but
  // the first are the state's operands.
  Refs kept = {};
};
// The same, for a call that the op only implies.
std::optional<Ref> CallPython(Tracer& t, PythonCall call);
// The graph of a function, jitted or not. Null if it has none.
Unit* UnitOf(Tracer& t, PyObject* function);

// Starts the region at the top of `function`, with these positional arguments.
void EnterWithArguments(Tracer& t, Unit& unit, PyObject* function, const Refs& arguments);

// Starts the graph of a recursive function.
void EnterNativeCallee(Tracer& t);
// The words in which that graph returns the state's only operand.
Ids NativeResults(Tracer& t);

}  // namespace seamjit::exec::specialize
