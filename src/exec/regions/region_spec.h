// What the specialiser makes: graphs to compile, and the tables that their machine code refers to.
#pragma once

#include <set>
#include <vector>

#include "exec/codegen/machine_code.h"
#include "exec/foreign/foreign_function.h"
#include "exec/kernels/array_kernels.h"
#include "exec/program.h"
#include "exec/regions/inputs.h"
#include "exec/runtime/native_runtime.h"

namespace seamjit::exec {

namespace fusion {
struct FusedLoop;
}

class SharedLoop;

// A generic op, in one place where its function is inlined.
struct Site {
  Unit* unit = nullptr;
  Position at;
  int caller = ir::kNone;  // The site of the call that was inlined.

  // Of its first two operands. Machine code has one reference however many variables share a value.
  std::array<bool, 2> is_held_elsewhere = {};

  [[nodiscard]] const Step& step() const { return unit->plan.StepAt(at); }
  [[nodiscard]] Feedback& feedback() const { return unit->feedback[step().op]; }
};

// How to make one object from a snapshot's words.
struct Recipe {
  interp::TypeHead type;
  int first_word = 0;
  std::vector<int> items;  // Earlier recipes.
};

// How to rebuild the executor's frames from a snapshot.
struct ResumePoint {
  struct Frame {
    Unit* unit = nullptr;
    Position at;
    std::vector<int> recipes;  // By register; kNone for an empty one.
  };
  std::vector<Frame> frames;  // Outermost first. All but the last are in the middle of a call.
  std::vector<Recipe> recipes;
  int word_count = 0;
  bool op_has_run = false;  // In the last frame, which then holds its result, unless it raised.
};

// One of a ufunc's typed loops, for a single element.
struct UfuncLoop {
  PyUFuncObject* ufunc = nullptr;
  int index = 0;
};

struct ForeignCall {
  const ForeignFunction* function;
  int site;
  bool holds_arrays;  // Whose headers Python could change.
};

// A call that has gone to CPython every time of late.
struct OpaqueCall {
  int site = ir::kNone;
  Feedback* feedback = nullptr;
  Stats* stats = nullptr;
  PyObject* keywords = nullptr;
  std::vector<PyObject*> frames = {};  // Outermost first.
  size_t frame_count = 0;
  bool passes_receiver = false;  // The callee is a method's descriptor, and its object comes next.
  size_t operand_count = 0;
  size_t positional_count = 0;
  std::vector<ir::ValueId> arrays = {};
  // Calls with the same number watch the same arrays throughout, so one record of them serves.
  int lasting_watch = ir::kNone;
};

struct RegionSpec {
  std::vector<ir::Graph> graphs;  // The region itself, then the recursive functions that it calls.
  std::vector<std::vector<ResumePoint>> resume_points;  // By graph, then snapshot.
  std::vector<interp::ValueType> entry_types;           // By register.
  std::vector<Input> inputs;
  int input_words = 0;
  std::vector<PyObject*> constants;
  std::vector<Site> sites;
  std::vector<int> fallback_sites;              // Those that CPython does on the fast path.
  std::map<int, interp::TypeHead> local_types;  // By site, for reports.
  std::vector<interp::ValueType> types;
  std::vector<Symbol> symbols = {RuntimeSymbols().begin(), RuntimeSymbols().end()};
  std::vector<UfuncLoop> ufunc_loops;
  std::vector<ForeignCall> foreign_calls;
  std::vector<OpaqueCall> opaque_calls;
  const ForeignType* foreign_result = nullptr;  // Of a function that C++ calls directly.
  std::vector<ArrayKernel> kernels;
  std::vector<std::shared_ptr<fusion::FusedLoop>> fused_loops;
  std::vector<std::shared_ptr<SharedLoop>> shared_loops;  // Set once the passes have run.
  std::set<int> written_alias_sets;
  py::list kept_alive;
  bool uses_cache = false;
  bool has_numeric_work = false;
  int64_t gain = 0;  // Roughly the nanoseconds saved, over the runs that the executor saw.
};

}  // namespace seamjit::exec
