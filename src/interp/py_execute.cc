#include "interp/py_execute.h"

#include <algorithm>
#include <array>
#include <exception>
#include <new>
#include <utility>

#include <tuple>
#include "interp/code_objects.h"
#include "interp/direct_ops.h"
#include "interp/linked_frames.h"
#include "interp/op_code.h"
#include "interp/raised.h"
#include "interp/script.h"
#include "interp/script_code.h"

namespace seamjit::interp {
namespace {

using ir::Opcode;

// Enough for nearly every call, so that its arguments need no allocation.
constexpr size_t kInlineArguments = 16;

py::object Checked(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return Steal(object);
}

// Gives what `action` does, or null with its C++ exception turned into a Python one.
template <typename Action>
PyObject* WithPythonErrors(const Action& action) {
  try {
    return action();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_SystemError, error.what());
  }
  return nullptr;
}

// These fail only for want of a value or of memory, and only then need a frame, if ever.
bool IsFrameless(const ir::Op& op) {
  return op.code == Opcode::kCellLoad || (ir::EffectsOf(op.code) & ir::kRaises) == 0;
}

py::tuple KeywordNames(const ir::Op& call) {
  py::list names;
  for (const std::string& key : call.keys)
    names.append(Checked(PyUnicode_InternFromString(key.c_str())));
  return {names};
}

// The same outer frames as `callable` has, around another function.
py::object WithInnermost(PyObject* callable, py::object function) {
  if (!PyMethod_Check(callable)) return function;
  const py::object inner = WithInnermost(PyMethod_GET_SELF(callable), std::move(function));
  return Checked(PyMethod_New(PyMethod_GET_FUNCTION(callable), inner.ptr()));
}

void DropCallersFromTraceback(Operands callers) {
  const py::object exception = TakeException();
  py::object traceback = Steal(PyException_GetTraceback(exception.ptr()));
  std::vector<PyObject*> functions;
  for (PyObject* caller : callers) {
    for (; PyMethod_Check(caller); caller = PyMethod_GET_SELF(caller)) {
      functions.push_back(PyMethod_GET_FUNCTION(caller));
    }
    functions.push_back(caller);
  }
  for (PyObject* caller : functions) {
    if (!traceback || traceback.is_none()) break;
    auto* entry = reinterpret_cast<PyTracebackObject*>(traceback.ptr());
    const py::object code = Steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(entry->tb_frame)));
    if (code.ptr() != PyFunction_GET_CODE(caller)) break;
    traceback = Borrow(reinterpret_cast<PyObject*>(entry->tb_next));
  }
  PyException_SetTraceback(exception.ptr(), traceback ? traceback.ptr() : Py_None);
  Reraise(exception.ptr());
}

}  // namespace

PyExecuteRuntime::PyExecuteRuntime(const Lowered& lowered, py::handle function)
    : lowered_(lowered),
      code_(function.attr("__code__")),
      globals_(function.attr("__globals__")),
      builtins_(function.attr("__builtins__")),
      sites_(lowered.graph.ops.size()) {
  // An audit hook may forbid making code or functions. In the middle of a call it would be too
  // late.
  const int line = AsCode(code_)->co_firstlineno;
  std::ignore = NewFunction(CodeForCaller({.line = line, .end_line = line}, code_));
  for (size_t id = 0; id < sites_.size(); ++id) {
    const ir::Op& op = lowered.graph.ops[id];
    sites_[id].operation = harmless::DecodeOperator(op);
    if (op.code == Opcode::kGlobalLoad || op.code == Opcode::kGlobalStore ||
        op.code == Opcode::kPyGetAttr || op.code == Opcode::kPySetAttr ||
        op.code == Opcode::kPyDelAttr) {
      sites_[id].name = Checked(PyUnicode_InternFromString(op.text.c_str()));
    }
    if (op.code == Opcode::kPyCall && !op.keys.empty()) sites_[id].name = KeywordNames(op);
    sites_[id].is_direct = IsDirect(op);
    sites_[id].is_frameless = IsFrameless(op);
  }
}

py::object PyExecuteRuntime::NewFunction(py::handle code) const {
  py::object function = Checked(PyFunction_New(code.ptr(), globals_.ptr()));
  // The globals may name other builtins by now than when the original was made.
  Py_SETREF(reinterpret_cast<PyFunctionObject*>(function.ptr())->func_builtins,
            Py_NewRef(builtins_.ptr()));
  return function;
}

py::handle PyExecuteRuntime::CodeOf(int frame) const {
  return frame == ir::kNone ? code_ : lowered_.frames[frame].code;
}

// Each outer frame is a caller, bound as a method to what it calls.
py::object PyExecuteRuntime::UnderOuterFrames(ir::ValueId op, py::object function) const {
  for (int frame = lowered_.FrameOf(op); frame != ir::kNone;
       frame = lowered_.frames[frame].caller) {
    const InlinedFrame& inlined = lowered_.frames[frame];
    const py::object caller = NewFunction(CodeForCaller(inlined.called_at, CodeOf(inlined.caller)));
    function = Checked(PyMethod_New(caller.ptr(), function.ptr()));
  }
  return function;
}

PyExecuteRuntime::Runner PyExecuteRuntime::NewRunner(ir::ValueId id,
                                                     const std::vector<size_t>& unbound) const {
  const ir::Op& op = lowered_.graph.ops[id];
  const py::handle original = CodeOf(lowered_.FrameOf(id));
  if (op.code == Opcode::kPyExecute) {
    const Script script = Script::Unpack(lowered_.scripts[op.number]);
    ScriptCode compiled = CompileScript(script, op, unbound, original);
    return {NewFunction(compiled.code),
            py::tuple(),
            {},
            std::move(compiled.arguments),
            std::move(compiled.closure)};
  }
  const FramedOp framed = CodeForOp(op, original);
  Runner runner = {NewFunction(framed.code), framed.extra_arguments, {}, {}, {}};
  for (size_t i = 0; i < op.operands.size(); ++i) runner.arguments.push_back(i);
  runner.closure.assign(AsCode(framed.code)->co_nfreevars, op.operands.size());
  return runner;
}

const PyExecuteRuntime::Runner& PyExecuteRuntime::RunnerFor(ir::ValueId op, Operands operands) {
  std::vector<size_t> unbound;
  PyObject* const missing = Unbound();
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] == missing) unbound.push_back(i);
  }
  Site& site = sites_[op];
  Runner& runner = unbound.empty() ? site.usual : site.with_unbound[unbound];
  if (!runner.function) {
    Runner made = NewRunner(op, unbound);
    made.callable = UnderOuterFrames(op, made.function);
    // Compiling lets other threads in, and one of them may be using its own by now.
    if (!runner.function) runner = std::move(made);
  }
  return runner;
}

// Each call gets its own function, since closures over one code object share this runtime.
py::object PyExecuteRuntime::WithClosure(const Runner& runner, Operands operands) const {
  py::tuple cells(runner.closure.size());
  for (size_t i = 0; i < runner.closure.size(); ++i) {
    const size_t index = runner.closure[i];
    cells[i] = index < operands.size() ? Borrow(operands[index]) : Checked(PyCell_New(nullptr));
  }
  py::object function = NewFunction(PyFunction_GET_CODE(runner.function.ptr()));
  if (PyFunction_SetClosure(function.ptr(), cells.ptr()) < 0) throw py::error_already_set();
  return WithInnermost(runner.callable.ptr(), std::move(function));
}

PyObject* PyExecuteRuntime::RunScript(ir::ValueId op, Operands operands, Operands callers) {
  const Site& site = sites_[op];
  if (site.is_frameless) {
    PyObject* result = Attempt(op, operands);
    if (result != nullptr || PyErr_Occurred() != nullptr) return result;
  }
  LinkedFrames frames(*PyThreadState_Get());
  PyObject* own = site.is_direct ? FrameAt(op) : Py_None;
  if (own == nullptr) return nullptr;
  size_t count = LinkedFrames::CountIn(own);
  for (PyObject* caller : callers) count += LinkedFrames::CountIn(caller);
  if (!frames.CanLink(count)) return RunBytecode(op, operands, callers);
  for (PyObject* caller : callers) {
    if (!frames.Push(caller)) return nullptr;
  }
  if (!site.is_direct) return RunBytecode(op, operands, {});
  if (!frames.Push(own)) return nullptr;
  PyObject* result = DoDirectly(lowered_.graph.ops[op], site.operation, site.name.ptr(), operands);
  if (result == nullptr) frames.AddToTraceback(LinkedFrames::CountIn(own));
  return result;
}

PyObject* PyExecuteRuntime::RunBytecode(ir::ValueId op, Operands operands, Operands callers) {
  return WithPythonErrors([&] {
    const Runner& runner = RunnerFor(op, operands);
    const py::object function =
        runner.closure.empty() ? runner.callable : WithClosure(runner, operands);
    const Operands extra(PySequence_Fast_ITEMS(runner.extra_arguments.ptr()),
                         PyTuple_GET_SIZE(runner.extra_arguments.ptr()));

    const size_t count = callers.size() + 1 + runner.arguments.size() + extra.size();
    std::array<PyObject*, kInlineArguments> few;
    std::vector<PyObject*> many(count > few.size() ? count : 0);
    PyObject** const call = many.empty() ? few.data() : many.data();
    PyObject** next = std::ranges::copy(callers, call).out;
    *next++ = function.ptr();
    for (const size_t index : runner.arguments) *next++ = operands[index];
    std::ranges::copy(extra, next);

    PyObject* result = PyObject_Vectorcall(call[0], call + 1, count - 1, nullptr);
    if (result == nullptr && !callers.empty()) DropCallersFromTraceback(callers);
    return result;
  });
}

PyObject* PyExecuteRuntime::MakeFrameAt(ir::ValueId op) {
  py::object& caller = sites_[op].caller;
  return WithPythonErrors([&] {
    py::object made = UnderOuterFrames(
        op, NewFunction(CodeForCaller(lowered_.graph.ops[op].span, CodeOf(lowered_.FrameOf(op)))));
    if (!caller) caller = std::move(made);
    return caller.ptr();
  });
}

int PyExecuteRuntime::Traverse(visitproc visit, void* arg) const {
  Py_VISIT(globals_.ptr());
  Py_VISIT(builtins_.ptr());
  for (const Site& site : sites_) {
    Py_VISIT(site.usual.function.ptr());
    Py_VISIT(site.usual.callable.ptr());
    Py_VISIT(site.caller.ptr());
    for (const auto& variant : site.with_unbound) {
      Py_VISIT(variant.second.function.ptr());
      Py_VISIT(variant.second.callable.ptr());
    }
  }
  return 0;
}

}  // namespace seamjit::interp
