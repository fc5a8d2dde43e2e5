#include "exec/report/facts.h"

#include <algorithm>

#include "exec/fusion/fused_loop.h"
#include "exec/regions/region.h"
#include "interp/layout/known_python.h"

namespace seamjit::exec {
namespace {

using pybind11::literals::operator""_a;

py::tuple SpanFacts(const ir::Span& span) {
  return py::make_tuple(span.line, span.column, span.end_line, span.end_column);
}

py::tuple AccountFacts(const Account& account) {
  return py::make_tuple(account.count, account.nanoseconds, account.threaded);
}

py::list EffectFacts(const Unit& unit, ir::ValueId id) {
  ir::Effects effects = ir::EffectsOf(unit.graph().ops[id].code);
  for (const ir::FallbackRecord& record : unit.graph().fallbacks) {
    if (record.op == id) effects = record.effects;
  }
  py::list words;
  for (const auto& [resource, name] :
       {std::pair(ir::kArrays, "arrays"), std::pair(ir::kHeap, "objects"),
        std::pair(ir::kWorld, "the outside world")}) {
    if ((effects & ir::Writes(resource)) != 0) {
      words.append(py::make_tuple("write", name));
    } else if ((effects & ir::Reads(resource)) != 0) {
      words.append(py::make_tuple("read", name));
    }
  }
  if ((effects & ir::kRaises) != 0) words.append(py::make_tuple("raise", ""));
  return words;
}

py::dict OpFacts(Unit& unit, ir::ValueId id) {
  const ir::Op& op = unit.graph().ops[id];
  const Feedback& feedback = unit.feedback[id];
  const OpProfile profile = ProfileOf(unit, id);
  py::list operands;
  py::list classes;
  for (size_t i = 0; i < op.operands.size(); ++i) {
    operands.append(op.operands[i]);
    py::list seen;
    for (const py::object& type : feedback.Operand(i).types) seen.append(type);
    classes.append(seen);
  }
  py::dict exits;
  for (const auto& [reason, account] : profile.exits) {
    exits[py::str(ir::NameOf(reason))] = AccountFacts(account);
  }
  const std::optional<interp::ValueType> result = feedback.ResultType();
  return py::dict(
      "id"_a = id, "name"_a = ir::NameOf(op.code), "text"_a = op.text,
      "span"_a = SpanFacts(op.span), "operands"_a = operands, "classes"_a = classes,
      "runs"_a = feedback.runs, "needed_frame"_a = feedback.needed_frame,
      "verdict"_a = static_cast<int>(profile.verdict), "local_type"_a = profile.local_type,
      "result_type"_a = result ? interp::Describe(*result) : "",
      "reason"_a = DescribeFallback(unit.graph(), op), "effects"_a = EffectFacts(unit, id),
      "exits"_a = exits, "in_executor"_a = AccountFacts(profile.in_executor),
      "as_fallback"_a = AccountFacts(profile.as_fallback),
      "as_kernel"_a = AccountFacts(profile.as_kernel));
}

py::list BlockFacts(Unit& unit) {
  py::list blocks;
  for (const ir::BlockId id : unit.plan.cfg.order) {
    py::list ops;
    py::list targets;
    for (const ir::ValueId op : unit.graph().blocks[id].ops) ops.append(OpFacts(unit, op));
    for (const ir::Edge& arm : unit.graph().Terminator(id).arms) targets.append(arm.target);
    const int loop = unit.plan.cfg.loop_of[id];
    blocks.append(
        py::dict("id"_a = id, "ops"_a = ops, "targets"_a = targets,
                 "handler"_a = unit.graph().blocks[id].handler,
                 "depth"_a = loop == ir::kNone ? 0 : unit.plan.cfg.loops[loop].depth + 1));
  }
  return blocks;
}

// Each is (code, span, kind, text).
class RegionNotes {
 public:
  RegionNotes(const RegionSpec& spec, py::list notes) : spec_(spec), notes_(std::move(notes)) {}

  void Collect() {
    for (const ir::Graph& graph : spec_.graphs) {
      for (const ir::Block& block : graph.blocks) {
        for (const ir::ValueId id : block.ops) {
          const ir::Op& op = graph.ops[id];
          if (op.code == ir::Opcode::kFused) AddFused(*spec_.fused_loops[op.number]);
          if (op.code == ir::Opcode::kArrayKernel)
            Add(spec_.kernels[op.number].site, "kernel", op.text);
        }
      }
    }
    Optimise(spec_, {.observe = [&](std::string_view /*pass*/, const ir::Graph& graph) {
               for (const ir::Remark& remark : graph.remarks) AddRemark(remark);
             }});
  }

 private:
  [[nodiscard]] const ir::Span& SpanAt(int site) const {
    return spec_.sites[site].unit->graph().ops[spec_.sites[site].step().op].span;
  }

  void Add(int site, const char* kind, const std::string& text) {
    if (site == ir::kNone) return;
    notes_.append(
        py::make_tuple(spec_.sites[site].unit->code, SpanFacts(SpanAt(site)), kind, text));
  }

  void AddFused(const fusion::FusedLoop& loop) {
    std::string steps = loop.ufunc != nullptr ? loop.ufunc->name : "";

    for (const fusion::Node& node : loop.nodes) {
      if (node.role != fusion::Node::Role::kOperation) continue;
      steps += (steps.empty() ? "" : ", ") + node.operation;
    }
    if (loop.reduces())
      steps += (steps.empty() ? "" : ", ") + loop.outputs[0].reduction + ".reduce";
    const int last = fusion::SiteToShow(loop);
    Add(last, loop.ufunc != nullptr ? "ufunc" : "fused", steps);
    for (const fusion::Node& node : loop.nodes) {
      if (node.role == fusion::Node::Role::kOperation && last != ir::kNone)
        Add(node.site, "fused-into", std::to_string(SpanAt(last).line));
    }
    for (const auto& companion : loop.companions) AddFused(*companion);
  }

  // A span does not name its function, so it is looked up among the ops that were inlined.
  void AddRemark(const ir::Remark& remark) {
    for (int site = 0; site < std::ssize(spec_.sites); ++site) {
      if (SpanAt(site) == remark.span) return Add(site, "remark", remark.text);
    }
    notes_.append(
        py::make_tuple(spec_.sites[0].unit->code, SpanFacts(remark.span), "remark", remark.text));
  }

  const RegionSpec& spec_;
  py::list notes_;
};

void AddNotes(const Unit& unit, py::list& notes) {
  for (const ir::Remark& remark : unit.graph().remarks) {
    notes.append(py::make_tuple(unit.code, SpanFacts(remark.span), "remark", remark.text));
  }
  std::vector<std::shared_ptr<Region>> regions = unit.function_entry.versions;
  for (const EntryPoint& loop : unit.loop_entries) {
    regions.insert(regions.end(), loop.versions.begin(), loop.versions.end());
  }
  for (const auto& region : regions) RegionNotes(region->spec(), notes).Collect();
}

}  // namespace

std::string DescribeFallback(const ir::Graph& graph, const ir::Op& op) {
  if (op.code == ir::Opcode::kPyExecute) return graph.script_reasons[op.number];
  if (op.code == ir::Opcode::kPyCall || op.code == ir::Opcode::kPyCallUnpacking)
    return "a call of something that has no native form";
  return "an operation that has no native form for these types";
}

py::dict FactsOf(const JitFunction& function) {
  Program& program = *function.program;
  std::string why_not;
  if (interp::kIsPythonKnown && !IsEnabled(function)) {
    why_not = "SEAMJIT_DISABLE is set";
  } else if (!PyFunction_Check(function.original) ||
             program.UnitFor(function.original) == nullptr) {
    why_not = program.WhyNot(function.original);
  }
  py::list units;
  py::list notes;
  for (Unit* unit : std::vector(program.Units())) {
    const auto is_compiled = [](const EntryPoint& entry) { return !entry.versions.empty(); };
    units.append(py::dict("code"_a = unit->code, "globals"_a = unit->globals,
                          "blocks"_a = BlockFacts(*unit), "own"_a = AccountFacts(unit->profile.own),
                          "gains_nothing"_a = unit->profile.gains_nothing,
                          "is_compiled"_a = is_compiled(unit->function_entry) ||
                                            std::ranges::any_of(unit->loop_entries, is_compiled)));
    AddNotes(*unit, notes);
  }
  py::list refusals;
  for (const auto& [code, reason] : program.Refusals())
    refusals.append(py::make_tuple(code, reason));
  return py::dict("original"_a = py::handle(function.original), "why_not"_a = why_not,
                  "fault"_a = program.last_fault, "units"_a = units, "notes"_a = notes,
                  "refusals"_a = refusals);
}

}  // namespace seamjit::exec
