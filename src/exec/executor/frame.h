// One call of a function in the executor.
#pragma once

#include <algorithm>
#include <span>

#include "exec/program.h"
#include "exec/regions/activation.h"
#include "exec/thread_state.h"

namespace seamjit::exec {

class Frame {
 public:
  // `registers` holds owned references or nulls, and is emptied when the frame ends.
  Frame(Unit& unit, PyObject** registers, ThreadState& thread);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  // Both return the function's result, or null with an exception set.
  PyObject* RunFromStart();
  // Goes on from where machine code left the last of `departure`'s frames.
  PyObject* Resume(Departure& departure);

 private:
  // What to do next.
  enum class Flow : uint8_t { kGoOn, kRaised, kReturned };

  PyObject* Run(Flow flow);
  Flow RunBlock();
  PyObject* Evaluate(const Step& step, PyObject** operands);
  PyObject* AppendToLocal(const Step& step, PyObject* tail);
  Flow Complete(const Step& step, PyObject* result);
  Flow Branch(const Step& step);
  Flow Take(const Arm& arm);
  Flow ReachLoopHeader(EntryPoint& entry, bool repeats);
  Flow SwitchToVersion(EntryPoint& entry);
  Flow Restore(Departure& departure);
  PyObject* FinishMethod(std::span<py::object> kept, PyObject* result) const;
  bool Catch();
  void ReleaseDeadTemporaries();
  void Clear();

  Unit& unit_;
  const Plan& plan_;
  PyObject** const registers_;
  ThreadState& thread_;
  const int outer_loop_depth_;
  Position at_;
  PyObject* result_ = nullptr;
  std::vector<int64_t> loop_marks_;  // By loop: the thread's work when its header last ran.
  uint32_t header_visits_ = 0;
  Stopwatch since_exit_;  // Runs until machine code is entered again.
};

// Machine code that has done much between two exits has earned them.
inline void CountEntry(Unit& unit, EntryPoint& entry, int64_t native_work) {
  constexpr int64_t kNativeOpsPerOp = 4096;
  ++unit.program.stats.native_entries;
  if (entry.heat > 0)
    entry.heat = std::max<int64_t>(0, entry.heat - (native_work / kNativeOpsPerOp));
}
void CountExit(Unit& unit, const RegionSpec& spec, const Departure& departure,
               Stopwatch& since_exit);

// Makes a frame for the last of `departure`'s, and runs it to its end.
PyObject* ResumeOutermost(Departure& departure);

}  // namespace seamjit::exec
