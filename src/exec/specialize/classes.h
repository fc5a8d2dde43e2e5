// What compiled code knows of the classes of its operands.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Guards and types each object operand that has only been of one built-in type here, or has always
// been the same class, module or builtin.
void RefineOperands(Tracer& t, Opcode code);

// The class of an operand that is an instance, behind a guard unless it is known. Python may assign
// to __class__, so it holds for the current op only. Null if it varies.
PyTypeObject* ClassOf(Tracer& t, size_t operand);

// What a class or its bases have under a name, for as long as the region runs. Null if nothing.
PyObject* AssumeClassAttribute(Tracer& t, PyTypeObject* type, const std::string& name);

}  // namespace seamjit::exec::specialize
