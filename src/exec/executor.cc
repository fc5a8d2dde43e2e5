#include "exec/executor.h"

#include <alloca.h>

#include <algorithm>

#include "exec/frame.h"
#include "exec/tiering.h"

namespace seamjit::exec {
namespace {

void FillClosure(const Unit& unit, PyObject* function, PyObject** registers) {
  PyObject* closure = PyFunction_GET_CLOSURE(function);
  if (closure == nullptr) return;
  const Py_ssize_t count = PyTuple_GET_SIZE(closure);
  for (Py_ssize_t i = 0; i < count; ++i) {
    registers[unit.plan.local_count - count + i] = Py_NewRef(PyTuple_GET_ITEM(closure, i));
  }
}

}  // namespace

void CompileForCall(Unit& unit, PyObject* function, interp::Operands arguments,
                    PyObject* keywords) {
  std::vector<PyObject*> registers(unit.plan.register_count);
  ThreadState& thread = ThisThread();
  const Frame releases_registers(unit, registers.data(), thread);
  const size_t positional =
      arguments.size() - (keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0);
  if (!MayCompile(unit, unit.function_entry) ||
      !unit.signature.Fill(function, arguments.data(), positional, keywords, registers.data()))
    return;
  FillClosure(unit, function, registers.data());
  Compile(unit, unit.function_entry, registers.data(), arguments.first(positional), thread);
}

PyObject* CallGraph(Unit& unit, PyObject* function, PyObject* const* arguments,
                    size_t count_and_flag, PyObject* keywords) {
  const interp::Operands positional(arguments, PyVectorcall_NARGS(count_and_flag));
  ThreadState& thread = ThisThread();
  const size_t bytes = unit.plan.register_count * sizeof(PyObject*);
  if (!thread.HasStack(bytes)) {
    return PyErr_Format(PyExc_RecursionError, "maximum recursion depth exceeded");
  }
  if (IsBypassed(unit, positional)) {
    return PyObject_Vectorcall(function, arguments, count_and_flag, keywords);
  }
  auto** registers = static_cast<PyObject**>(alloca(bytes + 1));
  std::fill_n(registers, unit.plan.register_count, nullptr);
  Frame frame(unit, registers, thread);
  if (!unit.signature.Fill(function, arguments, positional.size(), keywords, registers)) {
    return PyObject_Vectorcall(function, arguments, count_and_flag, keywords);
  }
  FillClosure(unit, function, registers);

  const Stopwatch watch([&]() -> Account& { return unit.profile.own; });
  EntryPoint& entry = unit.function_entry;
  ++unit.calls;
  if (IsHot(unit, entry, thread)) {
    Compile(unit, entry, registers, positional, thread);
    if (IsBypassed(unit, positional)) {
      return PyObject_Vectorcall(function, arguments, count_and_flag, keywords);
    }
  }
  const int64_t generic_before = thread.generic_work;
  const int64_t native_before = thread.native_work;
  PyObject* result = frame.RunFromStart();
  unit.native_work += thread.native_work - native_before;
  if (thread.generic_work != generic_before) {
    unit.generic_work += thread.generic_work - generic_before;
    entry.heat += thread.generic_work - std::max(generic_before, thread.settled_work);
    // A helper waits for its caller's loop, which will inline it.
    if (unit.program.Units().front() == &unit) ++entry.slow_calls;
  }
  return result;
}

}  // namespace seamjit::exec
