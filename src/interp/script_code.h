// Compiles a script to code that passes for the user's function.
#pragma once

#include <vector>

#include "interp/python.h"
#include "interp/script.h"
#include "ir/graph.h"

namespace seamjit::interp {

struct ScriptCode {
  py::object code;
  // For each parameter and each free variable, the index of the operand that it takes. A free
  // variable that no operand fills has the operand count.
  std::vector<size_t> arguments;
  std::vector<size_t> closure;
};

// `op` is a py.execute of the function whose code is `original`. The result serves the calls in
// which the operands at `unbound`, and no others, are the unbound value.
ScriptCode CompileScript(const Script& script, const ir::Op& op, const std::vector<size_t>& unbound,
                         py::handle original);

// The arguments for `code.replace` that make code show as `original` in tracebacks and warnings.
py::dict IdentityOf(py::handle original);

}  // namespace seamjit::interp
