#include "ir/analysis/tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace seamjit::ir {
namespace {

constexpr std::array<std::string_view, kResourceCount> kResourceNames = {"locals", "arrays", "heap",
                                                                         "world", "words"};

// Other threads and signal handlers may resize a list meanwhile. The runtime exits from the others.
bool LetsOthersRun(const Op& op) {
  return op.code == Opcode::kFused ||
         (op.code == Opcode::kArrayKernel && op.text != "fill" && op.text != "copy");
}

}  // namespace

ChainState StateOnEntry(const Graph& graph) {
  ChainState state;
  for (int32_t chain = 0; chain < std::ssize(graph.chains); ++chain) state.push_back({chain, 0});
  return state;
}

std::vector<Token> IncomingTokens(const Cfg& cfg, const std::vector<ChainState>& at_end,
                                  BlockId block, int32_t chain) {
  std::vector<Token> tokens;
  if (block == 0) tokens.push_back({chain, 0});
  for (BlockId from : cfg.predecessors[block]) {
    if (!at_end[from].empty()) tokens.push_back(at_end[from][chain]);
  }
  std::ranges::sort(tokens);
  tokens.erase(std::ranges::unique(tokens).begin(), tokens.end());
  return tokens;
}

Effects AccessOf(const Op& op) {
  // In machine code a release never runs a finaliser.
  if (op.code == Opcode::kKeep) return kPure;
  Effects effects = op.summary.value_or(EffectsOf(op.code));
  if ((effects & kFinalises) != 0) effects |= kRunsPython;
  return effects & (kReadsAny | kWritesAny);
}

int64_t AliasSetOf(const Op& op) {
  return op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore ? op.number : 0;
}

std::vector<int64_t> HeapSetsOf(const Op& op) {
  if (op.code < Opcode::kHeapLoad || op.code > Opcode::kHeapWrite) return {};
  if (op.keys.empty())
    return op.code == Opcode::kHeapWrite ? std::vector<int64_t>{} : std::vector<int64_t>{0};
  // Two parts that share a number only seem to overlap.
  constexpr int64_t kPrime = 99991;
  std::vector<int64_t> sets;
  for (const std::string& part : op.keys) {
    int64_t hash = 0;
    for (const unsigned char letter : part) hash = ((hash * 131) + letter) % kPrime;
    sets.push_back(hash + 1);
  }
  return sets;
}

TouchedChains ChainsTouchedBy(const Graph& graph, const Op& op) {
  TouchedChains touched;
  const Effects access = AccessOf(op);
  if (access == kPure) return touched;
  const int64_t alias_set = AliasSetOf(op);
  const std::vector<int64_t> heap_sets = HeapSetsOf(op);
  for (int32_t index = 0; index < std::ssize(graph.chains); ++index) {
    const Chain& chain = graph.chains[index];
    if (alias_set != 0 && chain.alias_set != alias_set) continue;
    if (!heap_sets.empty() && std::ranges::count(heap_sets, chain.alias_set) == 0) continue;
    const bool is_changeable = chain.resource == kHeap && chain.alias_set != 0;
    const bool writes =
        (access & Writes(chain.resource)) != 0 || (is_changeable && LetsOthersRun(op));
    if (writes) touched.written.push_back(index);
    if (writes || (access & Reads(chain.resource)) != 0) touched.all.push_back(index);
  }
  return touched;
}

std::map<Token, TokenOrigin> TokenOrigins(const Graph& graph, const Cfg& cfg) {
  std::map<Token, TokenOrigin> origins;
  for (BlockId block : cfg.order) {
    for (const Merge& merge : graph.blocks[block].merges) origins[merge.token] = {block};
    for (ValueId id : graph.blocks[block].ops) {
      for (Token token : graph.ops[id].gives) origins[token] = {block, id};
    }
  }
  return origins;
}

std::string NameOf(const Chain& chain) {
  return std::string(kResourceNames[chain.resource]) +
         (chain.alias_set == 0 ? "" : std::to_string(chain.alias_set));
}

std::optional<Chain> ChainNamed(std::string_view name) {
  const auto* resource = std::ranges::find_if(
      kResourceNames, [&](std::string_view prefix) { return name.starts_with(prefix); });
  if (resource == kResourceNames.end()) return std::nullopt;
  Chain chain{static_cast<Resource>(resource - kResourceNames.begin())};
  if (chain.resource == kArrays || chain.resource == kHeap) {
    std::from_chars(name.data() + resource->size(), name.data() + name.size(), chain.alias_set);
  }
  return NameOf(chain) == name ? std::optional(chain) : std::nullopt;
}

}  // namespace seamjit::ir
