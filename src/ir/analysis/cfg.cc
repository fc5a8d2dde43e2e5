#include "ir/analysis/cfg.h"

#include <algorithm>
#include <utility>

#include "ir/analysis/dominators.h"

namespace seamjit::ir {
namespace {

// The arms' targets, then the handler. A block that is still being built may have no ops.
std::vector<BlockId> Successors(const Graph& graph, BlockId block) {
  std::vector<BlockId> successors;
  if (!graph.blocks[block].ops.empty()) {
    for (const Edge& arm : graph.Terminator(block).arms) successors.push_back(arm.target);
  }
  if (graph.blocks[block].handler != kNone) successors.push_back(graph.blocks[block].handler);
  return successors;
}

// Successors are searched last to first, so that arm 0 comes first in the result.
std::vector<BlockId> ReversePostorder(const Graph& graph) {
  std::vector<BlockId> order;
  std::vector<bool> seen(graph.blocks.size());
  std::vector<std::pair<BlockId, std::vector<BlockId>>> stack;
  const auto enter = [&](BlockId block) {
    seen[block] = true;
    stack.emplace_back(block, Successors(graph, block));
  };
  enter(0);
  while (!stack.empty()) {
    auto& [block, unvisited] = stack.back();
    if (unvisited.empty()) {
      order.push_back(block);
      stack.pop_back();
      continue;
    }
    const BlockId next = unvisited.back();
    unvisited.pop_back();
    if (!seen[next]) enter(next);
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

Cfg::Cfg(const Graph& graph)
    : position(graph.blocks.size(), kNone),
      predecessors(graph.blocks.size()),
      loop_of(graph.blocks.size(), kNone) {
  if (graph.blocks.empty()) return;
  order = ReversePostorder(graph);
  for (BlockId block : order) {
    for (BlockId next : Successors(graph, block)) {
      std::vector<BlockId>& known = predecessors[next];
      if (known.empty() || known.back() != block) known.push_back(block);
    }
  }
  FindDominators();
  FindLoops();
  GroupLoops();
}

void Cfg::FindDominators() {
  dominator = ImmediateDominators(order, predecessors);
  std::vector<int> size(dominator.size(), 1);
  for (size_t i = order.size() - 1; i > 0; --i) size[dominator[order[i]]] += size[order[i]];

  // A block's range grows as each child claims the numbers for its own subtree.
  tree_begin_.assign(dominator.size(), kNone);
  tree_end_.assign(dominator.size(), kNone);
  for (BlockId block : order) {
    tree_begin_[block] = block == 0 ? 0 : tree_end_[dominator[block]];
    tree_end_[block] = tree_begin_[block] + 1;
    if (block != 0) tree_end_[dominator[block]] += size[block];
  }
}

void Cfg::FindLoops() {
  for (BlockId block : order) {
    Loop loop;
    loop.header = block;
    for (BlockId from : predecessors[block]) {
      if (Dominates(block, from)) loop.latches.push_back(from);
    }
    if (!loop.latches.empty()) loops.push_back(std::move(loop));
  }
  // Outer loops come first, so an inner one overwrites their claim to its blocks.
  for (int index = 0; index < std::ssize(loops); ++index) {
    Loop& loop = loops[index];
    loop.parent = std::exchange(loop_of[loop.header], index);
    if (loop.parent != kNone) loop.depth = loops[loop.parent].depth + 1;
    for (std::vector<BlockId> work = loop.latches; !work.empty();) {
      const BlockId block = work.back();
      work.pop_back();
      if (std::exchange(loop_of[block], index) == index) continue;
      work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
    }
  }
}

// Pulls each loop's blocks up to its header. Only the header is entered from outside, so every
// forward edge still points forward.
void Cfg::GroupLoops() {
  std::vector<int> size(loops.size());
  for (BlockId block : order) {
    for (int loop = loop_of[block]; loop != kNone; loop = loops[loop].parent) ++size[loop];
  }
  int next_outside = 0;
  std::vector<int> next_inside(loops.size());
  const auto next = [&](int loop) -> int& {
    return loop == kNone ? next_outside : next_inside[loop];
  };
  for (BlockId block : order) {
    const int loop = loop_of[block];
    if (IsHeader(block)) {
      next(loop) = next(loops[loop].parent);
      next(loops[loop].parent) += size[loop];
    }
    position[block] = next(loop)++;
  }
  for (BlockId block : std::vector(order)) order[position[block]] = block;
  for (size_t loop = 0; loop < loops.size(); ++loop) {
    const auto first = order.begin() + position[loops[loop].header];
    loops[loop].blocks.assign(first, first + size[loop]);
  }
}

bool Cfg::Dominates(BlockId a, BlockId b) const {
  return tree_begin_[a] <= tree_begin_[b] && tree_begin_[b] < tree_end_[a];
}

bool Cfg::Contains(int loop, BlockId block) const {
  if (loop == kNone) return position[block] != kNone;
  const int offset = position[block] - position[loops[loop].header];
  return offset >= 0 && offset < std::ssize(loops[loop].blocks);
}

bool Cfg::IsHeader(BlockId block) const {
  return loop_of[block] != kNone && loops[loop_of[block]].header == block;
}

std::vector<BlockId> DefiningBlocks(const Graph& graph, const Cfg& cfg) {
  std::vector<BlockId> home(graph.ops.size(), kNone);
  for (BlockId block : cfg.order) {
    for (ValueId param : graph.blocks[block].params) home[param] = block;
    for (ValueId op : graph.blocks[block].ops) home[op] = block;
  }
  return home;
}

}  // namespace seamjit::ir
