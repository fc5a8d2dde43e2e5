// Control tokens: which chains an op touches, where a token comes from, and how both are named.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

// The latest token of each of a graph's chains, at some point in it.
using ChainState = std::vector<Token>;

ChainState StateOnEntry(const Graph& graph);
// The distinct tokens of `chain` that reach `block`, in order. `at_end` is by block, and blocks
// whose state is still empty are left out.
std::vector<Token> IncomingTokens(const Cfg& cfg, const std::vector<ChainState>& at_end,
                                  BlockId block, int32_t chain);

// The reads and writes that order `op`: the op table's, adjusted by what is known of this one.
Effects AccessOf(const Op& op);
// The alias set of an element's load or store. For any other op, 0.
int64_t AliasSetOf(const Op& op);

// The heap's sets that an op touches, or none if it may touch them all. Set 0 is what only Python
// changes, and overlaps no other.
std::vector<int64_t> HeapSetsOf(const Op& op);

// Indices in Graph::chains, in order.
struct TouchedChains {
  std::vector<int32_t> all;
  std::vector<int32_t> written;
};
TouchedChains ChainsTouchedBy(const Graph& graph, const Op& op);

struct TokenOrigin {
  BlockId block = kNone;
  ValueId op = kNone;  // kNone for a merge.
};
// Holds every token but those that the graph starts with.
std::map<Token, TokenOrigin> TokenOrigins(const Graph& graph, const Cfg& cfg);

// Such as "heap", "arrays" for alias set 0, or "arrays2".
std::string NameOf(const Chain& chain);
std::optional<Chain> ChainNamed(std::string_view name);

}  // namespace seamjit::ir
