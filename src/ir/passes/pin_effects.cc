#include "ir/passes/pin_effects.h"

#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/tokens.h"

namespace seamjit::ir {
namespace {

std::vector<Chain> ChainsOf(const Graph& graph, const Cfg& cfg) {
  std::set<Chain> chains = {{kHeap}, {kWorld}, {kWords}};
  for (BlockId block : cfg.order) {
    for (ValueId id : graph.blocks[block].ops) {
      const Op& op = graph.ops[id];
      if ((AccessOf(op) & (Reads(kArrays) | Writes(kArrays))) != 0) {
        chains.insert({kArrays, AliasSetOf(op)});
      }
      for (const int64_t set : HeapSetsOf(op)) chains.insert({kHeap, set});
    }
  }
  return {chains.begin(), chains.end()};
}

// By loop, then by chain: whether the loop, or one inside it, writes that chain.
std::vector<std::vector<bool>> ChainsWrittenInLoops(const Graph& graph, const Cfg& cfg) {
  std::vector written(cfg.loops.size(), std::vector<bool>(graph.chains.size()));
  for (BlockId block : cfg.order) {
    if (cfg.loop_of[block] == kNone) continue;
    for (ValueId id : graph.blocks[block].ops) {
      for (int32_t chain : ChainsTouchedBy(graph, graph.ops[id]).written) {
        for (int loop = cfg.loop_of[block]; loop != kNone && !written[loop][chain];
             loop = cfg.loops[loop].parent) {
          written[loop][chain] = true;
        }
      }
    }
  }
  return written;
}

class Pinner {
 public:
  Pinner(Graph& graph, const Cfg& cfg)
      : graph_(graph),
        cfg_(cfg),
        written_in_loop_(ChainsWrittenInLoops(graph, cfg)),
        newest_(StateOnEntry(graph)),
        at_end_(graph.blocks.size()) {}

  void Run() {
    for (BlockId block : cfg_.order) {
      ChainState state = Enter(block);
      for (ValueId id : graph_.blocks[block].ops) Pin(graph_.ops[id], state);
      at_end_[block] = std::move(state);
    }
    // Only now is it known what the back edges bring.
    for (BlockId block : cfg_.order) {
      for (Merge& merge : graph_.blocks[block].merges) {
        merge.incoming = IncomingTokens(cfg_, at_end_, block, merge.token.chain);
      }
    }
  }

 private:
  Token NewToken(int32_t chain) {
    ++newest_[chain].version;
    return newest_[chain];
  }

  ChainState Enter(BlockId block) {
    ChainState state;
    const bool is_header = cfg_.IsHeader(block);
    for (int32_t chain = 0; chain < std::ssize(graph_.chains); ++chain) {
      const std::vector<Token> incoming = IncomingTokens(cfg_, at_end_, block, chain);
      if (incoming.size() > 1 || (is_header && written_in_loop_[cfg_.loop_of[block]][chain])) {
        graph_.blocks[block].merges.push_back({state.emplace_back(NewToken(chain))});
      } else {
        state.push_back(incoming[0]);
      }
    }
    return state;
  }

  void Pin(Op& op, ChainState& state) {
    const TouchedChains touched = ChainsTouchedBy(graph_, op);
    for (int32_t chain : touched.all) op.after.push_back(state[chain]);
    for (int32_t chain : touched.written) state[chain] = op.gives.emplace_back(NewToken(chain));
  }

  Graph& graph_;
  const Cfg& cfg_;
  std::vector<std::vector<bool>> written_in_loop_;
  ChainState newest_;
  std::vector<ChainState> at_end_;  // By block.
};

}  // namespace

void PinEffects(Graph& graph) {
  if (graph.IsPinned()) throw std::logic_error("graph '" + graph.name + "' is already pinned");
  const Cfg cfg(graph);
  graph.chains = ChainsOf(graph, cfg);
  Pinner(graph, cfg).Run();
}

void UnpinEffects(Graph& graph) {
  graph.chains.clear();
  for (Block& block : graph.blocks) block.merges.clear();
  for (Op& op : graph.ops) {
    op.after.clear();
    op.gives.clear();
  }
}

void SummariseCalls(std::span<Graph> region) {
  // Arguments and results pass through the words.
  std::vector<Effects> summaries(region.size(), Writes(kWords));
  std::vector<std::pair<size_t, Op*>> calls;
  for (size_t caller = 0; caller < region.size(); ++caller) {
    Graph& graph = region[caller];
    for (const Block& block : graph.blocks) {
      for (ValueId id : block.ops) {
        if (graph.ops[id].code == Opcode::kCallNative) {
          calls.emplace_back(caller, &graph.ops[id]);
        } else {
          summaries[caller] |= AccessOf(graph.ops[id]);
        }
      }
    }
  }
  for (std::vector<Effects> previous; previous != summaries;) {
    previous = summaries;
    for (const auto& [caller, call] : calls) summaries[caller] |= summaries.at(call->number);
  }
  for (const auto& [caller, call] : calls) call->summary = summaries[call->number];
}

}  // namespace seamjit::ir
