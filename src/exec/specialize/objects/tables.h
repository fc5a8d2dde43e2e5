// Dicts and sets, which are searched and changed in place. Null or kNone means that CPython must.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// The current op, if it is a subscript, a membership test or a truth test of one, or sets a
// module's attribute.
Ref TableOp(Tracer& t, const ir::Op& op);
void AddTableFunctions(LoweringTable& table);

// The operand's object, if it is a dict or a set whose class inherits this special method.
Id TableOperand(Tracer& t, size_t operand, const char* method, bool& is_dict);
Id TableSize(Tracer& t, Id table, bool is_dict);
std::string TablePart(bool is_dict);

// Variables that live in a dict, and that the region cannot take as inputs.
Ref LoadVariable(Tracer& t, PyObject* dict, PyObject* builtins, const std::string& name);
// Stores the current op's last operand.
Ref StoreVariable(Tracer& t, PyObject* dict, const std::string& name);

}  // namespace seamjit::exec::specialize
