// The place just ahead of a loop, to which passes hoist.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"
#include "ir/loops/counted_loop.h"

namespace seamjit::ir {

// Puts ops, in order, before the loop's loop.entry, and keeps `home` (each value's block) current.
// An op that may exit becomes a pre-test: it takes the state on entry, and keeps its site.
class Preheader {
 public:
  // Nothing, unless the loop is entered by just one jump, with a loop.entry before it.
  static std::optional<Preheader> Of(Graph& graph, const Cfg& cfg, std::vector<BlockId>& home,
                                     int loop);

  [[nodiscard]] const Edge& entry() const { return graph_.Terminator(block_).arms[0]; }

  // The caller takes `op` out of the block that it was in.
  void Adopt(ValueId op);
  ValueId Add(Op op);
  // For an op whose type the op table gives. `site` is blamed if it exits.
  ValueId Add(Opcode code, std::vector<ValueId> operands, int32_t site = kNone);
  ValueId Integer(int64_t number);
  // The most passes that the tests allow, which is not positive for an empty loop.
  ValueId Trips(std::span<const CountedTest> tests, int32_t site);
  // That of the loop.entry. Its site takes the blame for tests that belong to no check.
  [[nodiscard]] const Exit& exit() const {
    return graph_.ops[graph_.blocks[block_].ops.end()[-2]].exit;
  }

 private:
  Preheader(Graph& graph, std::vector<BlockId>& home, BlockId block)
      : graph_(graph), home_(home), block_(block) {}

  Graph& graph_;
  std::vector<BlockId>& home_;
  BlockId block_;
};

}  // namespace seamjit::ir
