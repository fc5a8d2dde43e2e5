// The generic ops that one call of the C API does just as their bytecode would.
#pragma once

#include <span>

#include "interp/harmless/harmless.h"

namespace seamjit::interp {

bool IsDirect(const ir::Op& op);

// The caller supplies a frame. `name` is an attribute's, or a call's tuple of keywords, or null.
PyObject* DoDirectly(const ir::Op& op, const harmless::Operator& operation, PyObject* name,
                     std::span<PyObject* const> operands);

// One field of an f-string. `conversion` is 's', 'r', 'a' or -1, and `spec` may be null.
PyObject* FormatField(PyObject* value, int64_t conversion, PyObject* spec);

}  // namespace seamjit::interp
