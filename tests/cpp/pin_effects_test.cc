#include "ir/passes/pin_effects.h"

#include <doctest/doctest.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "ir/parser.h"
#include "ir/pipeline.h"
#include "ir/verifier.h"

namespace seamjit::ir {
namespace {

TEST_CASE("pinning a pinned graph is an error") {
  Graph graph = Parse("func @f {\nb0:\n return\n}");
  RunPass("pin-effects", graph, {.verify = true});
  CHECK_THROWS_WITH_AS(RunPass("pin-effects", graph, {}), "graph 'f' is already pinned",
                       std::logic_error);
}

TEST_CASE("the verifier replays each chain") {
  const auto verify = [](const std::string& body) {
    Verify(Parse("func @f chains(words) {\nb0(%o: object):\n" + body + "\n}"));
  };
  const std::string write = "retain %o after(words.0) gives(words.1)\n";
  CHECK_NOTHROW(verify(write + "return"));
  CHECK_THROWS_WITH(verify(write + "retain %o after(words.0) gives(words.2)\nreturn"),
                    doctest::Contains("after the latest token"));
  CHECK_THROWS_WITH(verify(write + "retain %o after(words.1) gives(words.1)\nreturn"),
                    doctest::Contains("given twice"));
  CHECK_THROWS_WITH(verify("retain %o after(words.0)\nreturn"), doctest::Contains("must give"));
  CHECK_THROWS_WITH(verify("jump -> b1\nb1:\n" + write + "jump -> b1"),
                    doctest::Contains("merges do not match"));
  CHECK_THROWS_WITH(verify("retain %o after(heap.0)"), doctest::Contains("unknown token"));
}

TEST_CASE("a call is summarised by all that its callee reaches") {
  std::vector<Graph> region;
  for (const std::string body :
       {"%r: bool = call.native #1", "%r: bool = call.native #2",
        "%r: bool = call.native #1\n%x: i64 = heap.load \"i64\" %p", "%r: bool = call.native #4",
        "%n: i64 = const 1\nsafepoint %n exit @s0() changed"}) {
    region.push_back(Parse("func @f {\nb0(%p: ptr):\n" + body + "\nreturn\n}"));
  }
  SummariseCalls(region);
  const auto summary = [](const Graph& graph) { return graph.ops[graph.blocks[0].ops[0]].summary; };
  CHECK(summary(region[0]) == (Reads(kHeap) | Writes(kWords)));
  CHECK(summary(region[3]) == ((kRunsPython & ~kRaises) | Writes(kWords)));
}

}  // namespace
}  // namespace seamjit::ir
