#include <doctest/doctest.h>

#include <stdexcept>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/liveness.h"
#include "ir/parser.h"
#include "ir/pipeline.h"

namespace seamjit::ir {
namespace {

// The parser numbers blocks as it first sees them, which the names here follow.
TEST_CASE("a loop's blocks are adjacent, and include a handler that rejoins it") {
  const Cfg cfg(Parse(R"(func @f {
    b0(%c: object):
      jump -> b1
    b1:
      switch %c -> b2, b3
    b3 handler b4:
      switch %c -> b5, b1
    b2:
      return
    b4(%error: object):
      jump -> b1
    b5:
      switch %c -> b5, b1
    b6:
      jump -> b1
  })"));
  CHECK(cfg.order == std::vector{0, 1, 3, 5, 4, 2});
  REQUIRE(cfg.loops.size() == 2);
  CHECK(cfg.loops[0].blocks == std::vector{1, 3, 5, 4});
  CHECK(cfg.loops[0].latches == std::vector{3, 5, 4});
  CHECK(cfg.loops[1].parent == 0);
  CHECK(cfg.loops[1].depth == 1);
  CHECK(cfg.loop_of == std::vector{kNone, 0, kNone, 0, 0, 1, kNone});
  CHECK(cfg.dominator == std::vector{kNone, 0, 1, 1, 3, 3, kNone});
  CHECK(cfg.Dominates(1, 4));
  CHECK_FALSE(cfg.Dominates(5, 4));
  CHECK_FALSE(cfg.Contains(0, 2));
  CHECK_FALSE(cfg.Contains(0, 6));
}

TEST_CASE("a store ends a local's life, unless the handler reads it") {
  const Graph graph = Parse(R"(func @f locals(kept, killed) {
    b0(%v: object) handler b1:
      local.store #0 %v
      local.store #1 %v
      jump -> b2
    b1(%error: object):
      %old: object = local.peek #0
      return %old
    b2:
      %new: object = local.load #1
      return %new
  })");
  const Liveness liveness(graph, Cfg(graph));
  const size_t kept = graph.ops.size();
  const size_t killed = kept + 1;
  const ValueId param = graph.blocks[0].params[0];
  CHECK(liveness.In(0)[kept]);
  CHECK_FALSE(liveness.In(0)[killed]);
  CHECK(liveness.In(0)[param]);
  CHECK(liveness.Before(0, 2)[killed]);
  CHECK_FALSE(liveness.Before(0, 2)[param]);
  CHECK_FALSE(liveness.In(2)[kept]);
  LiveSet stepped = liveness.Before(0, 1);
  liveness.StepBack(0, graph.blocks[0].ops[0], stepped);
  CHECK(stepped == liveness.In(0));
}

TEST_CASE("the pipeline takes a graph too deep to recurse on") {
  constexpr int kBlocks = 100000;
  Graph graph;
  BlockId block = graph.AddBlock();
  const ValueId first = graph.AddParam(block, Type::kI64);
  ValueId value = first;
  for (int i = 0; i < kBlocks; ++i) {
    const BlockId next = graph.AddBlock();
    graph.Append(block, {.code = Opcode::kJump, .arms = {{next, {value}}}});
    value = graph.AddParam(next, Type::kI64);
    block = next;
  }
  graph.Append(block, {.code = Opcode::kReturn, .operands = {value}});
  RunPipeline(Level::kSpecialised, graph, {.verify = true});
  CHECK(graph.Terminator(0).operands == std::vector{first});
}

TEST_CASE("the driver says which pass met a fault") {
  Graph graph = Parse("func @f {\nb0:\n}");
  CHECK_THROWS_AS(RunPass("polish", graph, {}), std::invalid_argument);
  CHECK_THROWS_WITH(RunPipeline(Level::kSpecialised, graph, {.verify = true}),
                    "before simplify: in graph 'f', block b0: the block is empty");
}

}  // namespace
}  // namespace seamjit::ir
