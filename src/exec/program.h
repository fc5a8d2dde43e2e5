// Everything that one jitted function has learnt and compiled, for itself and for its helpers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "exec/executor/feedback.h"
#include "exec/executor/plan.h"
#include "exec/report/profile.h"
#include "interp/frontend.h"
#include "interp/py_execute.h"
#include "interp/signature.h"
#include "ir/pipeline.h"

namespace seamjit::exec {

class Program;
class Region;

struct Stats {
  int64_t calls = 0;
  int64_t compilations = 0;
  int64_t native_entries = 0;
  int64_t exits = 0;
  int64_t fallback_calls = 0;
};

// The start of a function or of a loop: where machine code can take over.
struct EntryPoint {
  ir::BlockId block = 0;
  int loop = ir::kNone;
  // The arms of the switch layer that leads here, newest first. The generic body is the last arm.
  std::vector<std::shared_ptr<Region>> versions;
  int64_t heat = 0;  // Generic work done from here since the last attempt to compile.
  int64_t slow_calls = 0;
  int attempts = 0;
  int fruitless_attempts = 0;  // In a row. Each one doubles the wait for the next.
  bool compiling = false;
  int64_t next_strict_check = 1;  // In passes of the loop.
};

// One code object with one globals dict. Closures over the same code share it.
class Unit {
 public:
  Unit(Program& program, py::handle function, interp::Lowered lowered);

  [[nodiscard]] const ir::Graph& graph() const { return lowered.graph; }
  int Traverse(visitproc visit, void* arg) const;

  Program& program;
  const py::object code;
  const py::object globals;
  const py::object builtins;
  const interp::Signature signature;
  const interp::Lowered lowered;
  const Plan plan;
  interp::PyExecuteRuntime runtime;
  std::vector<Feedback> feedback;  // By op.

  EntryPoint function_entry;
  std::vector<EntryPoint> loop_entries;
  int64_t calls = 0;
  int64_t generic_work = 0;  // Both include the callees'.
  int64_t native_work = 0;
  // Hashes of the argument types for which the original function is faster.
  std::vector<uintptr_t> bypassed;
  // After a fault or past a limit. Once the executor has then done more than machine code, the unit
  // is abandoned, and every call goes to the original.
  bool has_stopped_compiling = false;
  bool is_abandoned = false;
  // The data holds NaNs or infinities, so a result that is one is not yet a reason to exit.
  bool sees_non_finite = false;
  // A check failed where it was inlined, so the executor must see its next call, to learn why.
  bool skips_machine_code_once = false;
  UnitProfile profile;
};

class Program {
 public:
  // Null if the function must run as the original.
  Unit* UnitFor(PyObject* function);
  // The same, for a function that `caller` calls. Libraries are left to CPython.
  Unit* HelperUnitFor(PyObject* function, const Unit& caller);
  // Why UnitFor gave null.
  [[nodiscard]] std::string WhyNot(PyObject* function) const;
  // The code of each function that has no graph, and why.
  [[nodiscard]] std::vector<std::pair<py::object, std::string>> Refusals() const;
  // The jitted function first, then its helpers.
  [[nodiscard]] const std::vector<Unit*>& Units() const { return units_; }
  int Traverse(visitproc visit, void* arg) const;

  void NoteFault(std::string fault) {
    if (!fault.empty()) last_fault = std::move(fault);
  }

  Stats stats;
  bool strict = false;
  bool is_eager = false;  // For a report: compiles early, and never goes back to the original.
  bool fastmath = false;
  bool uses_cache = false;
  bool is_frozen = false;  // No call may pause to compile.
  std::string last_fault;  // A failure of the compiler itself, after which CPython did the work.

 private:
  struct Slot {
    py::object code;  // Keeps the key's address from being reused.
    std::unique_ptr<Unit> unit;
    std::string why_not;
  };
  using Key = std::pair<PyObject*, PyObject*>;
  static Key KeyOf(PyObject* function);
  Unit* Add(PyObject* function, const char* refusal);

  std::map<Key, Slot> slots_;
  std::vector<Unit*> units_;
};

// The generic graph of a function, after the generic passes.
interp::Lowered BuildGraph(py::handle function, ir::PassContext context);

}  // namespace seamjit::exec
