#include "exec/report/strict.h"

#include <algorithm>

#include "exec/faults.h"
#include "exec/regions/tiering.h"
#include "exec/report/facts.h"
#include "exec/specialize/specialize.h"
#include "ir/loops/counted_loop.h"

namespace seamjit::exec {
namespace {

// From this many passes on, an op under a condition is judged by how often it has run.
constexpr int64_t kPassesToJudge = 64;

template <typename... Arguments>
void RaiseFallbackError(const char* describer, Arguments&&... arguments) try {
  const py::object error =
      py::module_::import("seamjit._strict").attr(describer)(std::forward<Arguments>(arguments)...);
  PyErr_SetObject(py::type::handle_of(error).ptr(), error.ptr());
} catch (py::error_already_set& failure) {
  failure.restore();
}

bool IsUnconditional(const Site& site) {
  const Plan& plan = site.unit->plan;
  const int loop = plan.cfg.loop_of[site.at.block];
  if (loop != ir::kNone) return ir::DominatesLatches(plan.cfg, loop, site.at.block);
  return std::ranges::all_of(plan.cfg.order, [&](ir::BlockId block) {
    return plan.graph.Terminator(block).code != ir::Opcode::kReturn ||
           plan.cfg.Dominates(site.at.block, block);
  });
}

bool IsOnUsualPath(const RegionSpec& spec, int site_number, int64_t passes) {
  for (; site_number != ir::kNone; site_number = spec.sites[site_number].caller) {
    const Site& site = spec.sites[site_number];
    if (2 * site.feedback().runs <= passes || (passes < kPassesToJudge && !IsUnconditional(site)))
      return false;
  }
  return true;
}

}  // namespace

bool CheckStrictLoop(Unit& unit, EntryPoint& loop, PyObject* const* registers) {
  const ir::ValueId first_op = unit.plan.StepAt({loop.block, 0}).op;
  const int64_t passes = unit.feedback[first_op].runs;
  if (passes < loop.next_strict_check) return true;
  RegionSpec spec;
  const std::string fault = AttemptToCompile([&] { spec = Specialise(unit, loop, registers); });
  if (!fault.empty() && !IsLasting(fault)) return true;
  if (!fault.empty()) {
    RefuseFunction(unit.code.ptr(), fault);
    return false;
  }
  for (const int number : spec.fallback_sites) {
    const Site& site = spec.sites[number];
    if (!site.feedback().needed_frame || !IsOnUsualPath(spec, number, passes)) continue;
    const ir::Graph& graph = site.unit->graph();
    const ir::Op& op = graph.ops[site.step().op];
    const auto [line, column, end_line, end_column] = op.span;
    RaiseFallbackError("loop_error", unit.code, unit.graph().ops[first_op].span.line,
                       site.unit->code, py::make_tuple(line, column, end_line, end_column),
                       DescribeFallback(graph, op));
    return false;
  }
  loop.next_strict_check = std::max(kPassesToJudge, 8 * passes);
  return true;
}

bool AwaitsStrictCheck(const Unit& unit, const EntryPoint& entry) {
  const auto awaits = [](const EntryPoint& loop) {
    return loop.next_strict_check <= kPassesToJudge;
  };
  if (entry.loop != ir::kNone) return awaits(entry);
  return unit.calls < kCallsToCompile && std::ranges::any_of(unit.loop_entries, awaits);
}

void RefuseFunction(PyObject* function, const std::string& why_not) {
  RaiseFallbackError("function_error", py::handle(function), why_not);
}

}  // namespace seamjit::exec
