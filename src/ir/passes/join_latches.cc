#include "ir/passes/join_latches.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"

namespace seamjit::ir {
namespace {

void JoinLatchesOf(Graph& graph, const Loop& loop) {
  const BlockId joined = graph.AddBlock();
  const ValueId jump = graph.Append(joined, {.code = Opcode::kJump});
  const auto for_each_edge = [&](const auto& visit) {
    for (const BlockId latch : loop.latches) {
      for (Edge& edge : graph.Terminator(latch).arms) {
        if (edge.target == loop.header) visit(edge);
      }
    }
  };
  std::vector<std::vector<ValueId>> lists;
  for_each_edge([&](const Edge& edge) { lists.push_back(edge.arguments); });

  Edge back{loop.header, lists[0]};
  std::vector<size_t> varying;
  for (size_t i = 0; i < lists[0].size(); ++i) {
    if (std::ranges::all_of(lists, [&](const auto& list) { return list[i] == lists[0][i]; }))
      continue;
    back.arguments[i] = graph.AddParam(joined, graph.ops[lists[0][i]].type);
    varying.push_back(i);
  }
  for_each_edge([&](Edge& edge) {
    Edge shorter{joined};
    for (const size_t i : varying) shorter.arguments.push_back(edge.arguments[i]);
    edge = std::move(shorter);
  });
  graph.ops[jump].arms = {back};
}

}  // namespace

void JoinLatches(Graph& graph) {
  const Cfg cfg(graph);
  for (const Loop& loop : cfg.loops) {
    if (loop.latches.size() > 1) JoinLatchesOf(graph, loop);
  }
}

}  // namespace seamjit::ir
