#include "exec/executor/executor.h"

#include <alloca.h>

#include <algorithm>

#include "exec/executor/frame.h"
#include "exec/regions/region.h"
#include "exec/regions/tiering.h"
#include "exec/spare_stack.h"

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

// Counts the work that a call does towards compiling its function.
class WorkMeter {
 public:
  explicit WorkMeter(const ThreadState& thread)
      : thread_(thread), generic_before_(thread.generic_work), native_before_(thread.native_work) {}

  [[nodiscard]] int64_t native_work() const { return thread_.native_work - native_before_; }

  [[gnu::always_inline]] void Charge(Unit& unit) const {
    unit.native_work += native_work();
    if (thread_.generic_work == generic_before_) return;
    EntryPoint& entry = unit.function_entry;
    unit.generic_work += thread_.generic_work - generic_before_;
    entry.heat += thread_.generic_work - std::max(generic_before_, thread_.settled_work);
    if (unit.has_stopped_compiling && unit.generic_work > unit.native_work)
      unit.is_abandoned = true;
    // A helper waits for its caller's loop, which will inline it.
    if (unit.program.Units().front() == &unit) ++entry.slow_calls;
  }

 private:
  const ThreadState& thread_;
  int64_t generic_before_;
  int64_t native_before_;
};

// Whether a call may go straight to machine code, with no frame until an exit needs one.
bool IsSettled(const Unit& unit, const ThreadState& thread) {
  const EntryPoint& entry = unit.function_entry;
  if (entry.versions.empty() || unit.skips_machine_code_once || profilers != 0) return false;
  return (entry.heat == 0 && entry.slow_calls == 0) || !IsHot(unit, entry, thread);
}

[[gnu::noinline]] PyObject* FinishAfterExit(Unit& unit, const RegionSpec& spec,
                                            Departure& departure) {
  Stopwatch since_exit;
  CountExit(unit, spec, departure, since_exit);
  return ResumeOutermost(departure);
}

// False if no version takes these locals, which are borrowed.
[[gnu::always_inline]] inline bool TryVersions(Unit& unit, PyObject* const* locals,
                                               ThreadState& thread, PyObject*& result) {
  EntryPoint& entry = unit.function_entry;
  for (size_t arm = 0; arm < entry.versions.size(); ++arm) {
    const WorkMeter meter(thread);
    Departure departure;
    const Region::Pin pinned(*entry.versions[arm]);
    ++thread.call_depth;
    const Region::Outcome outcome = pinned->RunOnBorrowed(locals, thread, result, departure);
    --thread.call_depth;
    if (outcome == Region::Outcome::kMismatch) continue;
    ++unit.calls;
    CountEntry(unit, entry, meter.native_work());
    if (outcome == Region::Outcome::kLeft)
      result = FinishAfterExit(unit, pinned->spec(), departure);
    meter.Charge(unit);
    return true;
  }
  return false;
}

// For a call whose arguments are not the locals as they stand.
[[gnu::noinline]] bool TryArranged(Unit& unit, PyObject* function, interp::Operands positional,
                                   PyObject* keywords, ThreadState& thread, PyObject*& result) {
  const auto count = static_cast<size_t>(unit.plan.local_count);
  auto** locals = static_cast<PyObject**>(alloca((count + 1) * sizeof(PyObject*)));
  if (!unit.signature.Arrange(function, positional.data(), positional.size(), keywords, locals))
    return false;
  if (PyObject* closure = PyFunction_GET_CLOSURE(function)) {
    std::copy_n(PySequence_Fast_ITEMS(closure), PyTuple_GET_SIZE(closure),
                locals + count - PyTuple_GET_SIZE(closure));
  }
  return TryVersions(unit, locals, thread, result);
}

// `unit` is null for a call of the original.
[[gnu::noinline]] PyObject* CallOnLowStack(Unit* unit, PyObject* function,
                                           PyObject* const* arguments, size_t count_and_flag,
                                           PyObject* keywords) {
  PyObject* result = nullptr;
  const auto call = [&] {
    result = unit != nullptr ? CallGraph(*unit, function, arguments, count_and_flag, keywords)
                             : PyObject_Vectorcall(function, arguments, count_and_flag, keywords);
  };
  if (TryOnSpareStack(std::ref(call))) return result;
  if (ThisThread().IsAboveStackFloor())
    return PyObject_Vectorcall(function, arguments, count_and_flag, keywords);
  return PyErr_Format(PyExc_RecursionError, "maximum recursion depth exceeded");
}

[[gnu::noinline]] PyObject* CallInFrame(Unit& unit, PyObject* function, PyObject* const* arguments,
                                        size_t count_and_flag, PyObject* keywords) {
  const interp::Operands positional(arguments, PyVectorcall_NARGS(count_and_flag));
  ThreadState& thread = ThisThread();
  auto** registers =
      static_cast<PyObject**>(alloca((unit.plan.register_count + 1) * sizeof(PyObject*)));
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
  const WorkMeter meter(thread);
  PyObject* result = frame.RunFromStart();
  meter.Charge(unit);
  return result;
}

}  // namespace

PyObject* CallOriginal(PyObject* function, PyObject* const* arguments, size_t count_and_flag,
                       PyObject* keywords) {
  return ThisThread().HasStack()
             ? PyObject_Vectorcall(function, arguments, count_and_flag, keywords)
             : CallOnLowStack(nullptr, function, arguments, count_and_flag, keywords);
}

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
                    size_t count_and_flag, PyObject* keywords) try {
  const interp::Operands positional(arguments, PyVectorcall_NARGS(count_and_flag));
  ThreadState& thread = ThisThread();
  const size_t bytes = unit.plan.register_count * sizeof(PyObject*);
  if (!thread.HasStack(bytes))
    return CallOnLowStack(&unit, function, arguments, count_and_flag, keywords);
  if (IsBypassed(unit, positional)) {
    return PyObject_Vectorcall(function, arguments, count_and_flag, keywords);
  }
  if (IsSettled(unit, thread)) {
    PyObject* result = nullptr;
    const bool are_locals = keywords == nullptr && PyFunction_GET_CLOSURE(function) == nullptr &&
                            unit.signature.TakesExactly(positional.size());
    if (are_locals ? TryVersions(unit, arguments, thread, result)
                   : TryArranged(unit, function, positional, keywords, thread, result))
      return result;
  }
  return CallInFrame(unit, function, arguments, count_and_flag, keywords);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace seamjit::exec
