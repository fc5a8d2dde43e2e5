#include "exec/executor/generic_op.h"

#include <alloca.h>

#include <algorithm>

#include "exec/jit_function.h"
#include "exec/kernels/matmul.h"
#include "exec/known_callables.h"
#include "exec/regions/tiering.h"
#include "exec/thread_state.h"
#include "interp/error_state.h"

namespace seamjit::exec {
namespace {

// Past this, helpers run as the original, which takes no C stack for recursion.
constexpr int kMaxHelperDepth = 48;

// `callee`, or a stand-in that runs it as a graph.
py::object GraphCallee(Unit& unit, Feedback& feedback, PyObject* callee,
                       interp::Operands arguments) {
  const bool is_method = PyMethod_Check(callee);
  PyObject* function = is_method ? PyMethod_GET_FUNCTION(callee) : callee;
  Unit* helper = PyFunction_Check(function) ? unit.program.HelperUnitFor(function, unit) : nullptr;
  feedback.SawCallee(helper);
  if (helper == nullptr || !MayRunHelper() || IsBypassed(*helper, arguments)) {
    return Borrow(callee);
  }
  py::object stand_in = Steal(NewStandIn(function, *helper));
  if (!stand_in || !is_method) return stand_in;
  return Steal(PyMethod_New(stand_in.ptr(), PyMethod_GET_SELF(callee)));
}

PyObject* TryEigen(Unit& unit, PyObject* left, PyObject* right) {
  if (!PyArray_CheckExact(left) || !interp::IgnoresErrors(interp::kUnderflowError)) return nullptr;
  PyObject* product = TryMatMul(left, right);
  if (product != nullptr) ++unit.program.stats.native_entries;
  return product;
}

}  // namespace

PyObject* TryWithoutFrame(Unit& unit, const Step& step, interp::Operands operands) {
  if (unit.feedback[step.op].CallsOpaquely()) return nullptr;
  if (step.code == ir::Opcode::kPyCall) unit.feedback[step.op].SawCallable(operands[0]);
  if (step.code == ir::Opcode::kMatMul) return TryEigen(unit, operands[0], operands[1]);
  if (step.code == ir::Opcode::kPyCallee) {
    py::object callee = GraphCallee(unit, unit.feedback[step.op], operands[0], {});
    if (callee) return callee.release().ptr();
    PyErr_Clear();
    return Py_NewRef(operands[0]);
  }
  if (step.code == ir::Opcode::kPyCall && operands.size() == 3 && PyArray_CheckExact(operands[1]) &&
      NameOfCallable(operands[0]) == "numpy.dot" && unit.graph().ops[step.op].keys.empty()) {
    return TryEigen(unit, operands[1], operands[2]);
  }
  return unit.runtime.TryHarmless(step.op, operands);
}

PyObject* RunUnderFrame(Unit& unit, const Step& step, interp::Operands operands,
                        interp::Operands callers) {
  Feedback& feedback = unit.feedback[step.op];
  feedback.needed_frame = true;
  const bool is_call =
      step.code == ir::Opcode::kPyCall || step.code == ir::Opcode::kPyCallUnpacking;
  if (!is_call || feedback.CallsOpaquely()) {
    feedback.opaque_calls_in_a_row += is_call ? 1 : 0;
    ++unit.program.stats.fallback_calls;
    return unit.runtime.RunScript(step.op, operands, callers);
  }
  const size_t positional = operands.size() - 1 - unit.graph().ops[step.op].keys.size();
  const py::object callee =
      GraphCallee(unit, feedback, operands[0], operands.subspan(1, positional));
  if (!callee) return nullptr;
  if (callee.ptr() == operands[0]) {
    ++unit.program.stats.fallback_calls;
    ++feedback.opaque_calls_in_a_row;
  } else {
    feedback.opaque_calls_in_a_row = 0;
  }
  auto** replaced = static_cast<PyObject**>(alloca(operands.size_bytes()));
  std::ranges::copy(operands, replaced);
  replaced[0] = callee.ptr();
  return unit.runtime.RunScript(step.op, {replaced, operands.size()}, callers);
}

bool MayRunHelper() { return ThisThread().call_depth <= kMaxHelperDepth; }

bool ServeInterrupts(Unit& unit, const Step& step) {
  // CPython does all of that whenever a Python function starts.
  PyObject* frame = unit.runtime.FrameAt(step.op);
  return frame != nullptr &&
         Steal(PyObject_CallOneArg(frame, reinterpret_cast<PyObject*>(&PyTuple_Type)));
}

}  // namespace seamjit::exec
