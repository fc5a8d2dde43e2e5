#include "ir/passes/hold_gil.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"

namespace seamjit::ir {
namespace {

bool ServesOthers(const Op& op) {
  return op.code == Opcode::kSafepoint || op.code == Opcode::kThreads;
}

bool OffersGil(const Op& op) {
  return op.code == Opcode::kGilFree || (ServesOthers(op) && op.number != 0);
}

bool NeedsGil(const Op& op) {
  if (op.code == Opcode::kSafepoint || op.code == Opcode::kKeep || HasEffect(op, kWithoutGil)) {
    return false;
  }
  return HasEffect(op, kCallsRuntime | Reads(kHeap) | Writes(kHeap)) ||
         op.code == Opcode::kRetain || op.code == Opcode::kRelease;
}

void WithdrawOffers(Graph& graph, const Cfg& cfg) {
  std::vector<bool> reaches_heap(graph.blocks.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BlockId block : cfg.order | std::views::reverse) {
      bool reaches = std::ranges::any_of(graph.Terminator(block).arms,
                                         [&](const Edge& arm) { return reaches_heap[arm.target]; });
      std::vector<ValueId>& ops = graph.blocks[block].ops;
      for (size_t i = ops.size(); i-- > 0;) {
        Op& op = graph.ops[ops[i]];
        if (reaches && ServesOthers(op)) op.number = 0;
        if (reaches && op.code == Opcode::kGilFree) ops.erase(ops.begin() + std::ptrdiff_t(i));
        reaches |= NeedsGil(op) && HasEffect(op, Reads(kHeap) | Writes(kHeap));
        reaches &= op.code != Opcode::kRunGeneric && op.code != Opcode::kCallOpaque;
      }
      changed |= reaches != reaches_heap[block];
      reaches_heap[block] = reaches;
    }
  }
}

// By block: whether it may start without the GIL.
std::vector<bool> ReleasedOnEntry(const Graph& graph, const Cfg& cfg) {
  std::vector<bool> released(graph.blocks.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BlockId block : cfg.order) {
      bool state = released[block];
      for (const ValueId id : graph.blocks[block].ops) {
        state = OffersGil(graph.ops[id]) || (state && !NeedsGil(graph.ops[id]));
      }
      for (const Edge& arm : graph.Terminator(block).arms) {
        if (state && !released[arm.target]) changed = released[arm.target] = true;
      }
    }
  }
  return released;
}

}  // namespace

void HoldGil(Graph& graph) {
  if (graph.threading == Threading::kWorker) return;
  const Cfg cfg(graph);
  WithdrawOffers(graph, cfg);
  const std::vector<bool> on_entry = ReleasedOnEntry(graph, cfg);
  for (const BlockId block : cfg.order) {
    bool released = on_entry[block];
    for (const ValueId id : std::exchange(graph.blocks[block].ops, {})) {
      if (NeedsGil(graph.ops[id]) && std::exchange(released, false)) {
        graph.Append(block, {.code = Opcode::kHoldGil});
      }
      released |= OffersGil(graph.ops[id]);
      if (graph.ops[id].code == Opcode::kSafepoint && OffersGil(graph.ops[id])) {
        graph.remarks.push_back({graph.ops[id].span, "a long run of this loop lets go of the GIL"});
      }
      graph.blocks[block].ops.push_back(id);
    }
  }
}

bool StartsWithoutGil(const Graph& graph) {
  return std::ranges::any_of(graph.blocks, [&](const Block& block) {
    return std::ranges::any_of(block.ops,
                               [&](ValueId id) { return graph.ops[id].code == Opcode::kGilFree; });
  });
}

}  // namespace seamjit::ir
