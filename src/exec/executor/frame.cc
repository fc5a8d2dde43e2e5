#include "exec/executor/frame.h"

#include <alloca.h>

#include "exec/executor/generic_op.h"
#include "exec/executor/indirect_calls.h"
#include "exec/executor/overloads.h"
#include "exec/executor/switch_dispatch.h"
#include "exec/executor/temporary_reuse.h"
#include "exec/regions/region.h"
#include "exec/regions/tiering.h"
#include "exec/report/strict.h"
#include "exec/spare_stack.h"
#include "interp/layout/clearing_order.h"
#include "interp/raised.h"

namespace seamjit::exec {
namespace {

using ir::Opcode;

// In ops of the executor.
constexpr int64_t kFrameWork = 3;
constexpr int64_t kEntryWork = 20;
constexpr int64_t kExitWork = 100;
constexpr int64_t kElementsPerOp = 16;
constexpr uint32_t kHeadersPerSafepoint = 256;

}  // namespace

void CountExit(Unit& unit, const RegionSpec& spec, const Departure& departure,
               Stopwatch& since_exit) {
  const bool planned = departure.reason == ir::Reason::kLoopDone;
  ThisThread().generic_work += planned ? kEntryWork : kExitWork;
  if (planned) return;
  ++unit.program.stats.exits;
  if (departure.site != ir::kNone) NoteExit(spec, departure.site, departure.reason, since_exit);
}

PyObject* ResumeOutermost(Departure& departure) {
  if (departure.is_lost) return PyErr_NoMemory();
  ThreadState& thread = ThisThread();
  if (!thread.HasStack()) {
    PyObject* result = nullptr;
    const auto resume = [&] { result = ResumeOutermost(departure); };
    if (TryOnSpareStack(std::ref(resume))) return result;
    return PyErr_Format(PyExc_RecursionError, "maximum recursion depth exceeded");
  }
  Unit& unit = *departure.frames.back().unit;
  std::vector<PyObject*> registers(unit.plan.register_count);
  return Frame(unit, registers.data(), thread).Resume(departure);
}

Frame::Frame(Unit& unit, PyObject** registers, ThreadState& thread)
    : unit_(unit),
      plan_(unit.plan),
      registers_(registers),
      thread_(thread),
      outer_loop_depth_(thread.loop_depth) {
  ++thread_.call_depth;
}

Frame::~Frame() {
  Clear();
  --thread_.call_depth;
  thread_.loop_depth = outer_loop_depth_;
}

void Frame::Clear() {
  // CPython pops its stack before it clears its locals.
  for (Register held = plan_.register_count; held-- > plan_.local_count;)
    Py_CLEAR(registers_[held]);
  interp::InClearingOrder(std::span(registers_, plan_.local_count),
                          [](PyObject*& local) { Py_CLEAR(local); });
}

PyObject* Frame::RunFromStart() {
  if (unit_.skips_machine_code_once) {
    unit_.skips_machine_code_once = false;
    return Run(Flow::kGoOn);
  }
  return Run(SwitchToVersion(unit_.function_entry));
}

PyObject* Frame::Resume(Departure& departure) { return Run(Restore(departure)); }

PyObject* Frame::Run(Flow flow) {
  while (flow != Flow::kReturned) {
    if (flow == Flow::kRaised && !Catch()) return nullptr;
    try {
      flow = RunBlock();
    } catch (const std::bad_alloc&) {
      PyErr_NoMemory();
      flow = Flow::kRaised;
    }
  }
  return result_;
}

Frame::Flow Frame::RunBlock() {
  auto** operands = static_cast<PyObject**>(alloca((plan_.max_operands + 1) * sizeof(PyObject*)));
  const std::vector<Step>& steps = plan_.blocks[at_.block].steps;
  const int loop = plan_.cfg.loop_of[at_.block];
  thread_.loop_depth =
      outer_loop_depth_ + (loop == ir::kNone ? 0 : 1 + plan_.cfg.loops[loop].depth);
  thread_.generic_work += static_cast<int64_t>(steps.size() - at_.index);
  while (at_.index + 1 < steps.size()) {
    const Step& step = steps[at_.index];
    for (size_t i = 0; i < step.operands.size(); ++i) operands[i] = registers_[step.operands[i]];
    if (Complete(step, Evaluate(step, operands)) == Flow::kRaised) return Flow::kRaised;
  }
  return Branch(steps.back());
}

PyObject* Frame::AppendToLocal(const Step& step, PyObject* tail) {
  const py::object kept = Borrow(tail);
  Py_CLEAR(registers_[step.operands[0]]);
  PyUnicode_Append(&registers_[step.adds_into], tail);
  return Py_XNewRef(registers_[step.adds_into]);
}

PyObject* Frame::Evaluate(const Step& step, PyObject** operands) {
  const int64_t number = plan_.graph.ops[step.op].number;
  switch (step.code) {
    case Opcode::kObject:
      return Py_NewRef(PyList_GET_ITEM(unit_.lowered.constants.ptr(), number));
    case Opcode::kUnbound:
      return Py_NewRef(interp::Unbound());
    case Opcode::kIsBound:
      return PyBool_FromLong(operands[0] != interp::Unbound() ? 1 : 0);
    case Opcode::kCase:
      return FindCase(operands[0], step.cases);
    case Opcode::kLocalRelease:
      if (IsSpareArray(registers_[number])) Py_CLEAR(registers_[number]);
      return Py_NewRef(Py_None);
    case Opcode::kLocalPeek:
      return Py_NewRef(registers_[number] != nullptr ? registers_[number] : interp::Unbound());
    case Opcode::kLocalLoad:
      if (registers_[number] != nullptr) return Py_NewRef(registers_[number]);
      break;
    case Opcode::kLocalStore:
      Py_XSETREF(registers_[number],
                 operands[0] != interp::Unbound() ? Py_NewRef(operands[0]) : nullptr);
      return Py_NewRef(Py_None);
    default:
      if ((ir::EffectsOf(step.code) & ir::kRunsPython) == ir::kRunsPython &&
          step.code != Opcode::kPyExecute) {
        unit_.feedback[step.op].SawOperands({operands, step.operands.size()});
        if (step.adds_into != ir::kNone && registers_[step.adds_into] == operands[0] &&
            PyUnicode_CheckExact(operands[0]) && PyUnicode_CheckExact(operands[1]))
          return AppendToLocal(step, operands[1]);
        if (const auto result = TryIndirectCall(unit_, step, {operands, step.operands.size()}))
          return *result;
      }
      if (PyObject* result = TryWithoutFrame(unit_, step, {operands, step.operands.size()})) {
        return result;
      }
  }
  thread_.generic_work += kFrameWork;
  const Stopwatch watch([&]() -> Account& { return ProfileOf(unit_, step.op).in_executor; });
  const interp::Operands all(operands, step.operands.size());
  const int reused = ReusedOperand(unit_, step, all);
  PyObject* result =
      reused != ir::kNone ? RunInPlace(unit_, step, all, reused) : RunUnderFrame(unit_, step, all);
  if (result != nullptr && PyArray_CheckExact(result)) {
    thread_.generic_work += PyArray_SIZE(reinterpret_cast<PyArrayObject*>(result)) / kElementsPerOp;
  }
  return result;
}

Frame::Flow Frame::Complete(const Step& step, PyObject* result) {
  Feedback& feedback = unit_.feedback[step.op];
  ++feedback.runs;
  if (result == nullptr) return Flow::kRaised;
  if (step.result == ir::kNone) {
    Py_DECREF(result);
  } else {
    feedback.SawResult(result);
    Py_XSETREF(registers_[step.result], result);
  }
  for (const Register held : step.releases) Py_CLEAR(registers_[held]);
  ++at_.index;
  return Flow::kGoOn;
}

Frame::Flow Frame::Branch(const Step& step) {
  const std::vector<Arm>& arms = plan_.blocks[at_.block].arms;
  PyObject* operand = step.operands.empty() ? nullptr : registers_[step.operands[0]];
  ++unit_.feedback[step.op].runs;
  switch (step.code) {
    case Opcode::kJump:
      return Take(arms[0]);
    case Opcode::kSwitch:
      unit_.feedback[step.op].branch.Saw(operand == Py_True);
      return Take(arms[operand == Py_True ? 0 : 1]);
    case Opcode::kSwitchLayer:
      return Take(arms[std::min<size_t>(PyLong_AsSsize_t(operand), arms.size() - 1)]);
    case Opcode::kReturn:
      result_ = Py_NewRef(operand);
      return Flow::kReturned;
    case Opcode::kReraise:
      interp::Reraise(operand);
      return Flow::kRaised;
    default:
      PyErr_SetString(PyExc_SystemError, "seamjit ran past an op that always raises");
      return Flow::kRaised;
  }
}

Frame::Flow Frame::Take(const Arm& arm) {
  for (const Arm::Move move : arm.moves) {
    Py_XSETREF(registers_[move.to], Py_NewRef(registers_[move.from]));
  }
  for (const Register held : arm.releases) Py_CLEAR(registers_[held]);
  const ir::BlockId from = at_.block;
  at_ = {arm.target, 0};
  const int loop = plan_.blocks[arm.target].loop;
  if (loop == ir::kNone) return Flow::kGoOn;
  return ReachLoopHeader(unit_.loop_entries[loop], plan_.cfg.Contains(loop, from));
}

Frame::Flow Frame::ReachLoopHeader(EntryPoint& entry, bool repeats) {
  if (++header_visits_ % kHeadersPerSafepoint == 0 && !ServeInterrupts(unit_, plan_.StepAt(at_))) {
    return Flow::kRaised;
  }
  if (loop_marks_.empty()) loop_marks_.resize(unit_.loop_entries.size(), thread_.generic_work);
  int64_t& mark = loop_marks_[entry.loop];
  if (repeats) entry.heat += thread_.generic_work - std::max(mark, thread_.settled_work);
  mark = thread_.generic_work;
  thread_.loop_depth = outer_loop_depth_;
  if (unit_.program.strict && !CheckStrictLoop(unit_, entry, registers_)) return Flow::kRaised;
  if (IsHot(unit_, entry, thread_)) Compile(unit_, entry, registers_, {}, thread_);
  return SwitchToVersion(entry);
}

// The switch layer over an entry's compiled versions. Its last arm is the generic body.
Frame::Flow Frame::SwitchToVersion(EntryPoint& entry) {
  since_exit_.Stop();
  for (size_t arm = 0; arm < entry.versions.size(); ++arm) {
    Departure departure;
    const int64_t work_before = thread_.native_work;
    const Region::Pin pinned(*entry.versions[arm]);
    const Region::Outcome outcome = pinned->Run(registers_, thread_, result_, departure);
    if (outcome == Region::Outcome::kMismatch) continue;
    CountEntry(unit_, entry, thread_.native_work - work_before);
    if (outcome == Region::Outcome::kReturned) return Flow::kReturned;
    // A sum is tested after its loop, so the whole run may be lost, and again from the next pass.
    if (departure.reason == ir::Reason::kNotFinite) entry.heat += thread_.native_work - work_before;
    const bool planned = departure.reason == ir::Reason::kLoopDone;
    CountExit(unit_, pinned->spec(), departure, since_exit_);
    const Flow flow = Restore(departure);
    if (planned) ReleaseDeadTemporaries();
    const int next_loop = plan_.blocks[at_.block].loop;
    if (!planned || flow != Flow::kGoOn || next_loop == ir::kNone) return flow;
    return ReachLoopHeader(unit_.loop_entries[next_loop],
                           plan_.cfg.Contains(next_loop, entry.block));
  }
  return Flow::kGoOn;
}

Frame::Flow Frame::Restore(Departure& departure) {
  if (departure.is_lost) {
    result_ = PyErr_NoMemory();
    return Flow::kReturned;
  }
  SuspendedFrame suspended = std::move(departure.frames.back());
  departure.frames.pop_back();
  at_ = suspended.at;
  const Step& step = plan_.StepAt(at_);
  const std::span<py::object> kept = std::span(suspended.registers).subspan(plan_.register_count);
  const bool has_result = departure.frames.empty() && departure.op_has_run;
  py::object result = py::none();
  if (has_result && (step.result != ir::kNone || !kept.empty()))
    result = std::move(kept.empty() ? suspended.registers[step.result] : kept.back());
  for (Register held = 0; held < plan_.register_count; ++held) {
    py::object& value = suspended.registers[held];
    const bool is_empty_local = value.ptr() == interp::Unbound() && held < plan_.local_count;
    if (value && !is_empty_local) Py_XSETREF(registers_[held], value.release().ptr());
  }
  if (departure.frames.empty() && departure.exception) {
    interp::Reraise(departure.exception.ptr());
    departure.exception = py::object();
    return Flow::kRaised;
  }
  if (departure.frames.empty() && (!has_result || kept.empty()))
    return has_result ? Complete(step, result.release().ptr()) : Flow::kGoOn;
  return Complete(step, UnderFrameOf(unit_, step, [&] {
                    return FinishMethod(
                        kept, has_result ? result.release().ptr() : ResumeOutermost(departure));
                  }));
}

// `kept` is empty for a plain call. Otherwise it holds a Protocol, what that needs, and a spare.
PyObject* Frame::FinishMethod(std::span<py::object> kept, PyObject* result) const {
  if (kept.empty()) return result;
  std::vector<PyObject*> needed;
  for (py::object& object : kept.subspan(1, kept.size() - 2)) needed.push_back(object.ptr());
  result = FinishOverload(plan_.graph.ops[plan_.StepAt(at_).op],
                          static_cast<Protocol>(PyLong_AsLong(kept[0].ptr())), needed, result);
  const py::error_scope pending;
  std::ranges::fill(kept, py::object());
  return result;
}

void Frame::ReleaseDeadTemporaries() {
  const std::vector<bool>& live = plan_.LiveAt(at_);
  for (Register held = plan_.register_count; held-- > plan_.local_count;) {
    if (!live[held]) Py_CLEAR(registers_[held]);
  }
}

bool Frame::Catch() {
  const ir::BlockId handler = plan_.graph.blocks[at_.block].handler;
  if (handler == ir::kNone) return false;
  py::object exception = interp::TakeException();
  at_ = {handler, 0};
  ReleaseDeadTemporaries();
  const Register param = plan_.register_of[plan_.graph.blocks[handler].params[0]];
  if (plan_.LiveAt(at_)[param]) Py_XSETREF(registers_[param], exception.release().ptr());
  return true;
}

}  // namespace seamjit::exec
