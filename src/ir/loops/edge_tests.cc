#include "ir/loops/edge_tests.h"

#include <algorithm>
#include <optional>
#include <set>

namespace seamjit::ir {
namespace {

constexpr int kDeepestEdgeIndex = 5;

// Whether the value is `counter`, moved by other terms.
bool FollowsCounter(const Graph& graph, ValueId value, ValueId counter, int depth = 0) {
  if (value == counter) return true;
  if (depth == kDeepestEdgeIndex) return false;
  const Op& op = graph.ops[value];
  const auto follows = [&](ValueId term) {
    return FollowsCounter(graph, term, counter, depth + 1);
  };
  switch (op.code) {
    case Opcode::kIntAddExact:
    case Opcode::kIntAddChecked:
      return std::ranges::any_of(op.operands, follows);
    case Opcode::kIntSubExact:
    case Opcode::kIntSubChecked:
    case Opcode::kIntMulExact:
      return follows(op.operands[0]);
    default:
      return false;
  }
}

}  // namespace

std::map<BlockId, size_t> FindEdgeTests(const Graph& graph, const Cfg& cfg,
                                        const std::vector<BlockId>& home, int loop) {
  struct Test {
    BlockId block;
    ValueId index;
    size_t arm;
  };
  const Op& header = graph.Terminator(cfg.loops[loop].header);
  if (header.code != Opcode::kSwitch || graph.ops[header.operands[0]].code != Opcode::kIntLt)
    return {};
  const ValueId counter = graph.ops[header.operands[0]].operands[0];

  std::vector<Test> tests;
  std::set<ValueId> has_floor;
  std::set<ValueId> has_ceiling;
  for (const BlockId block : cfg.loops[loop].blocks) {
    const Op& branch = graph.Terminator(block);
    if (branch.code != Opcode::kSwitch || cfg.IsHeader(block)) continue;
    const Op& test = graph.ops[branch.operands[0]];
    if (test.code != Opcode::kIntLt && test.code != Opcode::kIntLe) continue;
    for (const size_t side : {0, 1}) {
      const ValueId index = test.operands[side];
      const ValueId limit = test.operands[1 - side];
      const std::optional<int64_t> constant = graph.IntegerOf(limit);
      if (!constant && cfg.Contains(loop, home[limit])) continue;
      const bool is_floor = constant && *constant >= -1 && *constant <= 1;
      (is_floor ? has_floor : has_ceiling).insert(index);
      tests.push_back({block, index, is_floor ? side : 1 - side});
    }
  }
  std::erase_if(tests, [&](const Test& test) {
    return !has_floor.contains(test.index) || !has_ceiling.contains(test.index);
  });
  // The tests along a stencil's other axes come with those along this one.
  if (std::ranges::none_of(
          tests, [&](const Test& test) { return FollowsCounter(graph, test.index, counter); }))
    return {};
  std::map<BlockId, size_t> arms;
  for (const Test& test : tests) arms[test.block] = test.arm;
  return arms;
}

}  // namespace seamjit::ir
