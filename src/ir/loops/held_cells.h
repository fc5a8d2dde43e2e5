// Finds the array elements that a loop could hold in registers, as with `c[i, j] += ...` over k.
#pragma once

#include <set>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

// An element whose address is fixed in the loop, and which no other access there may overlap.
struct HeldCell {
  ValueId store = kNone;  // The first of
  int store_count = 0;
  // Whether the first pass uses it before any check that could be what makes its address valid.
  // That takes every loop within to make a pass too.
  bool is_used_at_once = false;
};

// Whether two array accesses are in alias sets that can meet.
bool MayOverlap(const Op& a, const Op& b);

// Whether a load would give back just the value that the store was given.
bool StoresExactly(Type value, const Op& store);

// Only the `usual` blocks count. The loop and those within it have their tests in their headers.
std::vector<HeldCell> FindHeldCells(const Graph& graph, const Cfg& cfg,
                                    const std::vector<BlockId>& home, int loop,
                                    const std::set<BlockId>& usual);

}  // namespace seamjit::ir
