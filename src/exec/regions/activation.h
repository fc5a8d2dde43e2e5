// One run of a region's machine code.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/codegen/abi.h"
#include "exec/foreign/loans.h"
#include "exec/gil_state.h"
#include "exec/regions/region_spec.h"
#include "exec/regions/witnesses.h"
#include "exec/runtime/header_watch.h"
#include "exec/thread_state.h"
#include "interp/boxing.h"

namespace seamjit::exec {

// Ops between safepoints: about a millisecond.
constexpr int64_t kFuel = int64_t{1} << 22;

// A frame that an exit has rebuilt.
struct SuspendedFrame {
  Unit* unit = nullptr;
  Position at;
  std::vector<py::object> registers;
};

// Where machine code left off.
struct Departure {
  std::vector<SuspendedFrame> frames;  // Innermost first.
  bool op_has_run = false;
  bool is_lost = false;  // There was no memory even for the frames, so MemoryError leaves them all.
  py::object exception;  // To raise in the innermost frame.
  ir::Reason reason = ir::Reason::kLoopDone;
  int site = ir::kNone;
};

// The call from C++ whose arrays machine code is using in place, if any.
struct Lender {
  const ForeignType* parameters = nullptr;
  const Word* arguments = nullptr;
  std::optional<Loans>* loans = nullptr;
};

struct Activation : NativeContext {
  // Region::Enter fills in the context.
  Activation(const RegionSpec& spec, ThreadState& thread, Departure& departure, GilState& gil)
      : spec(spec), thread(thread), departure(departure), gil(gil) {}

  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;
  [[gnu::always_inline]] ~Activation() = default;

  void HoldGil() {
    if (!gil.Hold()) return;
    CheckInputs(true);
    CheckHeldArrays();
  }
  void ReleaseGil() {
    WatchHeldArrays();
    gil.Release();
  }
  // The second sets `stale` if an array in `held` has been reshaped or moved since the first.
  void WatchHeldArrays();
  void CheckHeldArrays();

  // Sets `stale` if an input has changed. Array headers can only change when a script runs.
  void CheckInputs(bool with_headers) {
    special_errors_are_ignored = false;
    if (!witnesses || !witnesses->Agree(*python)) CheckEachInput(with_headers);
  }
  void CheckEachInput(bool with_headers);
  PyThreadState& Python() { return *(python != nullptr ? python : python = PyThreadState_Get()); }
  // Lets signals and other threads run. False if machine code must then exit.
  bool Serve(int site);
  bool ServeIfDue(int site) { return array_work < kArrayWorkPerSafepoint || Serve(site); }
  // Boxes the snapshot in the words, and adds its frames to the departure.
  void Suspend(const ResumePoint& point);

  const RegionSpec& spec;
  ThreadState& thread;
  Departure& departure;
  GilState& gil;
  Lender lender;
  PyObject** input_values = nullptr;
  int64_t fuel_spent = 0;                   // Before the latest refuelling.
  bool stale = false;                       // Python raised, or broke an assumption.
  bool forced = false;                      // A test made a check fail.
  bool special_errors_are_ignored = false;  // Known to be, since Python last ran.
  bool watches_held_arrays = false;
  const Input* changed_input = nullptr;
  std::vector<int> call_sites;           // Of the native calls in progress.
  int call_depth = 0;                    // The Python frames that they stand for.
  std::vector<PyObject*> caller_arrays;  // Whose headers they hold. Each call's start with a null.
  HeaderWatch headers;
  int lasting_watch = ir::kNone;  // What `headers` holds. See OpaqueCall.
  // Taken once the inputs have been checked often enough to repay that. Freed under the GIL.
  std::unique_ptr<Witnesses> witnesses;
  PyThreadState* python = nullptr;
  int64_t input_checks = 0;
  interp::FormerDtypes former_dtypes;  // For the exit that follows.
  int64_t served_at = 0;               // By the clock of safepoints.
  int64_t passes_per_look = 4;
  int64_t most_fuel = INT64_MAX;  // Then a safepoint exits. See StagedCode.
};

}  // namespace seamjit::exec
