// Code that does one generic op, and passes for the user's function at that op's position.
#pragma once

#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::interp {

struct FramedOp {
  py::object code;
  py::tuple extra_arguments;  // They follow the operands.
};

// `op` belongs to the function whose code is `original`. For the load of a local or a cell, the
// code raises the error for an unbound one. Throws std::logic_error for an op that never needs a
// frame.
FramedOp CodeForOp(const ir::Op& op, py::handle original);

// The code of `(f, *args) -> f(*args)`.
py::object CodeForCaller(const ir::Span& span, py::handle original);

}  // namespace seamjit::interp
