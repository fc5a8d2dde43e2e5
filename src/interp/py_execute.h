// Runs generic ops in CPython, under frames that carry the user's file, function and line.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "interp/frontend.h"
#include "interp/harmless/harmless.h"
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

  // A borrowed callable `(f, *args) -> f(*args)` whose frames stand at `op`, or null.
  PyObject* FrameAt(ir::ValueId op) {
    PyObject* caller = sites_[op].caller.ptr();
    return caller != nullptr ? caller : MakeFrameAt(op);
  }

  // Of a call: a borrowed tuple, or null.
  [[nodiscard]] PyObject* KeywordsOf(ir::ValueId op) const { return sites_[op].name.ptr(); }

  int Traverse(visitproc visit, void* arg) const;

 private:
  // A function that does one op under a frame.
  struct Runner {
    py::object function;
    py::object extra_arguments;
    py::object callable;            // The function, under the frames that are outside its own.
    std::vector<size_t> arguments;  // Indices of operands.
    std::vector<size_t> closure;    // The same. An index past the last stands for an empty cell.
  };

  // What is kept for one op. Functions are made on first use, and never replaced.
  struct Site {
    harmless::Operator operation;
    py::object name;  // Or the tuple of a call's keywords.
    bool is_direct = false;
    bool is_frameless = false;
    Runner usual;
    std::map<std::vector<size_t>, Runner> with_unbound;  // By the indices of unbound operands.
    py::object caller;
  };

  PyObject* Attempt(ir::ValueId op, Operands operands);
  PyObject* RunBytecode(ir::ValueId op, Operands operands, Operands callers);
  PyObject* MakeFrameAt(ir::ValueId op);
  [[nodiscard]] PyObject* LoadGlobal(PyObject* name) const;
  [[nodiscard]] py::object NewFunction(py::handle code) const;
  [[nodiscard]] py::handle CodeOf(int frame) const;
  [[nodiscard]] py::object UnderOuterFrames(ir::ValueId op, py::object function) const;
  [[nodiscard]] Runner NewRunner(ir::ValueId id, const std::vector<size_t>& unbound) const;
  const Runner& RunnerFor(ir::ValueId op, Operands operands);
  [[nodiscard]] py::object WithClosure(const Runner& runner, Operands operands) const;

  const Lowered& lowered_;
  py::object code_;
  py::object globals_;
  py::object builtins_;
  harmless::Calls calls_;
  std::vector<Site> sites_;  // By op.
};

}  // namespace seamjit::interp
