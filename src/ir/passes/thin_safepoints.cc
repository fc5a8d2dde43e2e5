#include "ir/passes/thin_safepoints.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/cfg.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"

namespace seamjit::ir {
namespace {

constexpr int64_t kPassesPerRun = 1024;

// The header's safepoint, if it has one and the rest of it can run twice.
ValueId RepeatableSafepoint(const Graph& graph, BlockId header) {
  ValueId safepoint = kNone;
  for (const ValueId id : graph.blocks[header].ops) {
    if (graph.ops[id].code == Opcode::kSafepoint && graph.ops[id].text != kTimedSafepoint) {
      safepoint = id;
    } else if (HasEffect(graph.ops[id], kWritesAny)) {
      return kNone;
    }
  }
  return safepoint;
}

void Thin(Graph& graph, const Cfg& cfg, int loop, ValueId safepoint, const CountedTest& test) {
  const BlockId header = cfg.loops[loop].header;
  const ValueId branch = graph.blocks[header].ops.back();
  const ValueId more = graph.ops[branch].operands[0];
  const ValueId counter = graph.ops[more].operands[0];
  std::vector<ValueId> next_run = graph.blocks[header].params;
  const ValueId limit = graph.AddParam(header, Type::kI64);
  for (const BlockId from : cfg.predecessors[header]) {
    for (Edge& edge : graph.ops[graph.blocks[from].ops.back()].arms) {
      if (edge.target == header)
        edge.arguments.push_back(cfg.Contains(loop, from) ? limit : test.first);
    }
  }

  const BlockId run_ended = graph.AddBlock();
  const BlockId refuel = graph.AddBlock();
  std::vector<ValueId>& ops = graph.blocks[header].ops;
  std::erase(ops, safepoint);
  const ValueId in_run =
      graph.Add({.code = Opcode::kIntLt, .type = Type::kBool, .operands = {counter, limit}});
  ops.insert(ops.end() - 1, in_run);
  graph.ops[branch].operands = {in_run};
  const Edge done = std::exchange(graph.ops[branch].arms[1], {run_ended});
  graph.Append(run_ended, {.code = Opcode::kSwitch, .operands = {more}, .arms = {{refuel}, done}});

  const auto add = [&](Opcode code, std::vector<ValueId> operands, Type type = Type::kI64) {
    return graph.Append(refuel, {.code = code, .type = type, .operands = std::move(operands)});
  };
  const ValueId most =
      graph.Append(refuel, {.code = Opcode::kConst, .type = Type::kI64, .number = kPassesPerRun});
  const ValueId left = add(Opcode::kIntSub, {test.bound, counter});
  const ValueId run =
      add(Opcode::kSelect, {add(Opcode::kUintLt, {left, most}, Type::kBool), left, most});
  const ValueId cost = add(Opcode::kIntMul, {run, graph.ops[safepoint].operands[0]});
  graph.ops[safepoint].operands = {cost};
  graph.blocks[refuel].ops.push_back(safepoint);
  next_run.push_back(add(Opcode::kIntAdd, {counter, run}));
  graph.Append(refuel, {.code = Opcode::kJump, .arms = {{header, next_run}}});
}

}  // namespace

void ThinSafepoints(Graph& graph) {
  const Cfg cfg(graph);
  std::vector<BlockId> home = DefiningBlocks(graph, cfg);
  struct Candidate {
    int loop;
    ValueId safepoint;
    CountedTest test;
  };
  std::vector<Candidate> candidates;
  for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
    const ValueId safepoint = RepeatableSafepoint(graph, cfg.loops[loop].header);
    const auto preheader = Preheader::Of(graph, cfg, home, loop);
    if (safepoint == kNone || !preheader || std::ranges::count(cfg.loops, loop, &Loop::parent) != 0)
      continue;
    const auto counted = FindCountedLoop(graph, cfg, home, loop, preheader->entry());
    if (counted && counted->tests[0].block == cfg.loops[loop].header) {
      candidates.push_back({loop, safepoint, counted->tests[0]});
    }
  }
  for (const Candidate& found : candidates)
    Thin(graph, cfg, found.loop, found.safepoint, found.test);
}

}  // namespace seamjit::ir
