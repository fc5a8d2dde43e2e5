// Runs generic ops in CPython, under frames that carry the user's file, function and line.
#pragma once

#include <span>
#include <vector>

#include "interp/frontend.h"
#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::interp {

using Operands = std::span<PyObject* const>;

// Serves every function that shares one code object and one globals dict. Operands are borrowed.
// A result is a new reference (None for an op without one), or null with an exception set.
// No method throws.
class PyExecuteRuntime {
 public:
  // `lowered` has been through the generic passes, and outlives this.
  PyExecuteRuntime(const Lowered& lowered, py::handle function);

  // Does the op with no frame, if these operands cannot reach user code or warn. Otherwise, and
  // where the op would raise, returns null with nothing done and no exception set.
  PyObject* TryHarmless(ir::ValueId op, Operands operands);

  // Does the op under its own frame, which in turn runs under `callers` (from FrameAt, outermost
  // first). The traceback of an exception names the op's frame and not the callers'.
  // On a local.load, raises UnboundLocalError.
  PyObject* RunScript(ir::ValueId op, Operands operands, Operands callers = {});

  // A borrowed function `(f, *args) -> f(*args)` whose frame stands at `op`, or null.
  PyObject* FrameAt(ir::ValueId op);

  int Traverse(visitproc visit, void* arg) const;

 private:
  const Lowered& lowered_;
};

}  // namespace seamjit::interp
