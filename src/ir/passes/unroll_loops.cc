#include "ir/passes/unroll_loops.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"
#include "ir/passes/hoist_safepoints.h"
#include "ir/passes/simplify.h"

namespace seamjit::ir {
namespace {

// Enough for a 3 x 3 neighbourhood. A longer loop is better off vectorised.
constexpr int64_t kMaxTripsToUnroll = 9;
// Bounds what one nest adds to the time to compile.
constexpr int64_t kMaxUnrolledOps = 900;

struct ShortLoop {
  BlockId preheader = kNone;
  std::vector<BlockId> blocks;  // The header, then all that its first arm dominates, in order.
  int64_t trips = 0;
};

// Only the header's values may be seen from outside, so the body must end or go round.
std::optional<std::vector<BlockId>> ClosedBody(const Graph& graph, const Cfg& cfg, BlockId header) {
  const BlockId body = graph.Terminator(header).arms[0].target;
  if (body == header || cfg.predecessors[body].size() != 1) return std::nullopt;
  std::vector<BlockId> blocks = {header, body};
  for (size_t next = 1; next < blocks.size(); ++next) {
    for (const Edge& arm : graph.Terminator(blocks[next]).arms) {
      if (std::ranges::count(blocks, arm.target) != 0) continue;
      if (!cfg.Dominates(body, arm.target)) return std::nullopt;
      blocks.push_back(arm.target);
    }
  }
  std::ranges::sort(blocks, {}, [&](BlockId block) { return cfg.position[block]; });
  return blocks;
}

// Unrolling may give an inner `while` loop a fixed length. A counted one is better left as one
// copy.
bool IsWhileLoop(Graph& graph, const Cfg& cfg, std::vector<BlockId>& home, int loop) {
  const std::optional<Preheader> preheader = Preheader::Of(graph, cfg, home, loop);
  return preheader && !FindCountedLoop(graph, cfg, home, loop, preheader->entry());
}

std::optional<ShortLoop> AsShortLoop(Graph& graph, const Cfg& cfg, std::vector<BlockId>& home,
                                     int loop) {
  const BlockId header = cfg.loops[loop].header;
  if (cfg.loops[loop].parent == kNone) return std::nullopt;
  const std::optional<Preheader> preheader = Preheader::Of(graph, cfg, home, loop);
  if (!preheader) return std::nullopt;
  const auto counted = FindCountedLoop(graph, cfg, home, loop, preheader->entry());
  if (!counted || counted->tests.size() != 1 || counted->tests[0].block != header) {
    return std::nullopt;
  }
  const std::optional<int64_t> trips = ConstantTrips(graph, counted->tests);
  if (!trips || *trips > kMaxTripsToUnroll) return std::nullopt;
  std::optional<std::vector<BlockId>> blocks = ClosedBody(graph, cfg, header);
  if (!blocks) return std::nullopt;
  bool holds_loop = false;
  for (const BlockId block : *blocks) {
    if (block == header || !cfg.IsHeader(block)) continue;
    if (!IsWhileLoop(graph, cfg, home, cfg.loop_of[block])) return std::nullopt;
    holds_loop = true;
  }
  int64_t size = 0;
  for (const BlockId block : *blocks) {
    for (const ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      if (holds_loop && op.code == Opcode::kSafepoint) continue;
      if (HasEffect(op, kRuntime | Writes(kWords) | Writes(kWorld))) return std::nullopt;
      size += op.code == Opcode::kConst ? 0 : 1;
    }
  }
  if (size * *trips > kMaxUnrolledOps) return std::nullopt;
  return ShortLoop{cfg.dominator[header], *std::move(blocks), *trips};
}

// Copies one pass, which goes on to the block `next` where the loop would go round.
class PassCopier {
 public:
  PassCopier(Graph& graph, const ShortLoop& loop) : graph_(graph), loop_(loop) {}

  // Returns the copy of the header.
  BlockId Copy(BlockId next) {
    for (const BlockId block : loop_.blocks) {
      blocks_[block] = graph_.AddBlock();
      for (const ValueId param : std::vector(graph_.blocks[block].params)) {
        values_[param] = graph_.AddParam(blocks_[block], graph_.ops[param].type);
      }
    }
    const BlockId start = blocks_[loop_.blocks[0]];
    blocks_[loop_.blocks[0]] = next;
    for (const BlockId block : loop_.blocks) {
      const bool is_header = block == loop_.blocks[0];
      for (const ValueId id : graph_.blocks[block].ops) {
        Op op = graph_.ops[id];
        if (is_header && !op.arms.empty()) op = {.code = Opcode::kJump, .arms = {op.arms[0]}};
        Translate(op);
        values_[id] = graph_.Append(is_header ? start : blocks_[block], std::move(op));
      }
    }
    return start;
  }

 private:
  void Translate(std::vector<ValueId>& values) const {
    for (ValueId& value : values) {
      if (const auto copy = values_.find(value); copy != values_.end()) value = copy->second;
    }
  }

  void Translate(Op& op) {
    Translate(op.operands);
    for (Edge& arm : op.arms) {
      arm.target = blocks_.at(arm.target);
      Translate(arm.arguments);
    }
    if (op.exit.snapshot != kNone) op.exit.snapshot = CopyOfSnapshot(op.exit.snapshot);
  }

  int32_t CopyOfSnapshot(int32_t index) {
    const auto [found, is_new] = snapshots_.try_emplace(index, index);
    if (!is_new) return found->second;
    Snapshot copy = {graph_.snapshots[index].values, graph_.ResumePointOf(index)};
    Translate(copy.values);
    if (copy.values == graph_.snapshots[index].values) return index;
    graph_.snapshots.push_back(std::move(copy));
    return found->second = static_cast<int32_t>(graph_.snapshots.size()) - 1;
  }

  Graph& graph_;
  const ShortLoop& loop_;
  std::map<BlockId, BlockId> blocks_;
  std::map<ValueId, ValueId> values_;
  std::map<int32_t, int32_t> snapshots_;
};

// The header itself makes the last visit, so its values stay what the code after the loop uses.
void Unroll(Graph& graph, const ShortLoop& loop) {
  const BlockId header = loop.blocks[0];
  BlockId first = header;
  for (int64_t pass = 0; pass < loop.trips; ++pass) first = PassCopier(graph, loop).Copy(first);
  Op& test = graph.Terminator(header);
  graph.remarks.push_back({test.span, "this loop is unrolled"});
  test = {.code = Opcode::kJump, .arms = {test.arms[1]}};
  graph.Terminator(loop.preheader).arms[0].target = first;
  std::erase_if(graph.blocks[loop.preheader].ops,
                [&](ValueId id) { return graph.ops[id].code == Opcode::kLoopEntry; });
}

}  // namespace

void UnrollLoops(Graph& graph) {
  while (true) {
    const Cfg cfg(graph);
    std::vector<BlockId> home = DefiningBlocks(graph, cfg);
    std::vector<ShortLoop> innermost;
    for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
      if (auto found = AsShortLoop(graph, cfg, home, loop)) innermost.push_back(*std::move(found));
    }
    if (innermost.empty()) return;
    std::map<BlockId, int64_t> trips;
    for (const ShortLoop& loop : innermost) trips[loop.blocks[0]] = loop.trips;
    AbsorbSafepoints(graph, trips);
    for (const ShortLoop& loop : innermost) Unroll(graph, loop);
    Simplify(graph);
  }
}

}  // namespace seamjit::ir
