// The memory that one array access may touch in each pass of a counted loop, in terms of values
// that are known before the loop starts.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"
#include "ir/loops/counted_loop.h"

namespace seamjit::ir {

// One element, or a kernel's block of them.
struct Access {
  ValueId op = kNone;
  ValueId address = kNone;
  ValueId owner = kNone;
  int64_t bytes = 0;
  int64_t alias_set = 0;
  bool is_store = false;
  std::vector<ValueId> extents = {};
  std::vector<ValueId> strides = {};
};

// Those of an array.load, an array.store, or a kernel that fills or copies. A read comes first.
std::vector<Access> AccessesOf(const Graph& graph, ValueId id);

// A product of invariants, and of at most one variable.
struct Monomial {
  static constexpr int kPass = 0;  // The variable that numbers the loop's passes from 0.
  int variable = kNone;
  std::vector<ValueId> factors = {};  // Sorted.
  auto operator<=>(const Monomial&) const = default;
};

// The coefficient of each monomial, which is never 0.
using Polynomial = std::map<Monomial, int64_t>;

struct Footprint {
  Polynomial address;
  // Variables 1 and up are the passes of inner loops, and checked indices. Each is at least 0 and
  // less than its entry here, which names only earlier variables.
  std::vector<Polynomial> ranges;
  int64_t bytes = 0;
  ValueId owner = kNone;
  bool is_store = false;
};

// `loops` describes those of the Cfg's loops that are counted, with a test in the header.
struct LoopNest {
  const Graph& graph;
  const Cfg& cfg;
  const std::vector<BlockId>& home;
  const std::vector<std::optional<CountedLoop>>& loops;
};

// Of an access in `loop`. Nothing if its address cannot be bounded.
std::optional<Footprint> FootprintOf(const LoopNest& nest, int loop, const Access& access);

bool MovesWithPass(const Footprint& footprint);

// Whether two passes plainly meet at one element, as with a[i] and a[i - 1]. False proves nothing.
// `step` is that of the loop's range, if it is not a constant.
bool PassesCollide(const Graph& graph, const Footprint& store, const Footprint& other,
                   ValueId step);

}  // namespace seamjit::ir
