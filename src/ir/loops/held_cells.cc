#include "ir/loops/held_cells.h"

#include <algorithm>

namespace seamjit::ir {
namespace {

bool IsElementAccess(const Op& op) {
  return op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore;
}

bool IsUsedAtOnce(const Graph& graph, const Cfg& cfg, BlockId block, ValueId address) {
  while (true) {
    for (const ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      if (IsElementAccess(op) && op.operands[0] == address) return true;
      if (op.code == Opcode::kGuard && Protects(op.exit.reason)) return false;
    }
    const Op& branch = graph.Terminator(block);
    if (branch.code != Opcode::kJump && !cfg.IsHeader(block)) return false;
    const BlockId next = branch.arms[0].target;
    if (cfg.position[next] <= cfg.position[block]) return false;
    block = next;
  }
}

}  // namespace

bool MayOverlap(const Op& a, const Op& b) {
  return a.number == b.number || a.number == 0 || b.number == 0;
}

bool StoresExactly(Type value, const Op& store) { return store.text == NameOf(value); }

std::vector<HeldCell> FindHeldCells(const Graph& graph, const Cfg& cfg,
                                    const std::vector<BlockId>& home, int loop,
                                    const std::set<BlockId>& usual) {
  std::vector<ValueId> accesses;
  for (const BlockId block : cfg.loops[loop].blocks) {
    if (!usual.contains(block)) continue;
    std::ranges::copy_if(graph.blocks[block].ops, std::back_inserter(accesses),
                         [&](ValueId id) { return IsElementAccess(graph.ops[id]); });
  }
  std::vector<HeldCell> cells;
  std::set<ValueId> addresses;
  for (const ValueId id : accesses) {
    const Op& store = graph.ops[id];
    const ValueId address = store.operands[0];
    if (store.code != Opcode::kArrayStore || cfg.Contains(loop, home[address]) ||
        !addresses.insert(address).second) {
      continue;
    }
    HeldCell cell{.store = id};
    const bool is_alone = std::ranges::all_of(accesses, [&](ValueId other_id) {
      const Op& other = graph.ops[other_id];
      if (other.operands[0] != address) return !MayOverlap(other, store);
      const bool stores = other.code == Opcode::kArrayStore;
      cell.store_count += stores ? 1 : 0;
      return other.text == store.text &&
             StoresExactly(stores ? graph.ops[other.operands[2]].type : other.type, store);
    });
    if (!is_alone) continue;
    cell.is_used_at_once = IsUsedAtOnce(graph, cfg, cfg.loops[loop].header, address);
    cells.push_back(cell);
  }
  return cells;
}

}  // namespace seamjit::ir
