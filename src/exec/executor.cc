#include "exec/executor.h"

#include <alloca.h>

#include <algorithm>

#include "exec/frame.h"
#include "exec/region.h"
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

// Gives `run()`, and counts the work that it does towards compiling the function.
template <typename Run>
PyObject* WithWorkCounted(Unit& unit, ThreadState& thread, const Run& run) {
  EntryPoint& entry = unit.function_entry;
  const int64_t generic_before = thread.generic_work;
  const int64_t native_before = thread.native_work;
  PyObject* result = run();
  unit.native_work += thread.native_work - native_before;
  if (thread.generic_work != generic_before) {
    unit.generic_work += thread.generic_work - generic_before;
    entry.heat += thread.generic_work - std::max(generic_before, thread.settled_work);
    // A helper waits for its caller's loop, which will inline it.
    if (unit.program.Units().front() == &unit) ++entry.slow_calls;
  }
  return result;
}

// Whether a call may go straight to machine code, with no frame until an exit needs one.
bool IsSettled(const Unit& unit, const ThreadState& thread) {
  const EntryPoint& entry = unit.function_entry;
  if (entry.versions.empty() || unit.skips_machine_code_once || profilers != 0) return false;
  return (entry.heat == 0 && entry.slow_calls == 0) || !IsHot(unit, entry, thread);
}

// False if no version takes these locals, which are borrowed.
bool TryVersions(Unit& unit, PyObject* const* locals, ThreadState& thread, PyObject*& result) {
  EntryPoint& entry = unit.function_entry;
  Region::Outcome outcome = Region::Outcome::kMismatch;
  for (size_t arm = 0; arm < entry.versions.size() && outcome == Region::Outcome::kMismatch;
       ++arm) {
    result = WithWorkCounted(unit, thread, [&] {
      Departure departure;
      PyObject* returned = nullptr;
      const int64_t work_before = thread.native_work;
      const std::shared_ptr<Region> pinned = entry.versions[arm];
      ++thread.call_depth;
      outcome = pinned->RunOnBorrowed(locals, thread, returned, departure);
      --thread.call_depth;
      if (outcome == Region::Outcome::kMismatch) return returned;
      ++unit.calls;
      CountEntry(unit, entry, thread.native_work - work_before);
      if (outcome == Region::Outcome::kReturned) return returned;
      Stopwatch since_exit;
      CountExit(unit, pinned->spec(), departure, since_exit);
      return ResumeOutermost(departure);
    });
  }
  return outcome != Region::Outcome::kMismatch;
}

bool TryWithoutRegisters(Unit& unit, PyObject* function, interp::Operands positional,
                         PyObject* keywords, ThreadState& thread, PyObject*& result) {
  PyObject* const* locals = positional.data();
  PyObject* closure = PyFunction_GET_CLOSURE(function);
  if (keywords != nullptr || closure != nullptr ||
      !unit.signature.TakesExactly(positional.size())) {
    const auto count = static_cast<size_t>(unit.plan.local_count);
    auto** arranged = static_cast<PyObject**>(alloca((count + 1) * sizeof(PyObject*)));
    if (!unit.signature.Arrange(function, positional.data(), positional.size(), keywords, arranged))
      return false;
    if (closure != nullptr) {
      std::copy_n(PySequence_Fast_ITEMS(closure), PyTuple_GET_SIZE(closure),
                  arranged + count - PyTuple_GET_SIZE(closure));
    }
    locals = arranged;
  }
  return TryVersions(unit, locals, thread, result);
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
  PyObject* result = nullptr;
  if (IsSettled(unit, thread) &&
      TryWithoutRegisters(unit, function, positional, keywords, thread, result))
    return result;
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
  return WithWorkCounted(unit, thread, [&] { return frame.RunFromStart(); });
}

}  // namespace seamjit::exec
