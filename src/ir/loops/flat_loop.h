// The usual paths through a counted loop, as one pass with no branch.
//
//   before                                after
//   switch %c -> b1, b2                   %x = array.load %p, %c
//   b1: %x = array.load %p; jump b3(%x)   %y = select %c, %x, %zero
//   b2: jump b3(%zero)                    guard %stays, true
//   b3(%y): switch %stays -> header, done
//
// A guard, a checked op, a load, a store, a call and a safepoint take a last operand, their mask,
// which says whether the pass reaches them. A pass that would leave those paths fails a guard
// instead.
#pragma once

#include <optional>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::ir {

// A loop inside the flat one. Only one in lockstep may store, or hold others, which come before it
// in FlatLoop::inner. Its ops follow `entry`, a loop.entry whose
// operands are all that they use from before. What follows them uses only its parameters.
struct InnerLoop {
  ValueId entry = kNone;
  ValueId end = kNone;
  std::vector<ValueId> params = {};  // The operands of each are its first value, and `entry`.
  std::vector<ValueId> next = {};
  // Tested before each pass. It goes on while this holds for any pass of the outer loop.
  // If it is not in lockstep, this is also the mask of its ops.
  ValueId again = kNone;
  bool is_lockstep = false;
  std::optional<int64_t> trips = {};
  ValueId first = kNone;  // In lockstep: the ends of its counter, which are inputs or constants.
  ValueId bound = kNone;

  [[nodiscard]] bool Holds(ValueId id) const { return id > entry && id < end; }
};

struct FlatLoop {
  // Its ops are in order, in no block. The header's parameters come first. An `input` stands for
  // value `number` of the loop's graph. Loads and stores do not name their owners. A call's
  // `number`
  // is 1 if it is rare.
  Graph body;
  std::vector<ValueId> next;  // By parameter: what the next pass gets.
  ValueId always = kNone;     // The mask of what every pass runs.
  // Another pass follows while this parameter, which grows by 1, is less than the bound.
  ValueId counter = kNone;
  ValueId bound = kNone;
  std::vector<double> shares;  // By op, of the first few: a guess at how many passes reach it.
  std::vector<InnerLoop> inner;
  std::vector<ValueId> assumed;  // Conditions on inputs, without which the body is wrong.
  int branches = 0;              // How many became masks,
  int detours = 0;               // and how many became guards, though both arms stay in the loop.
  bool skips_edges = false;      // The first and last few passes are expected to fail a guard.

  [[nodiscard]] const Op& operator[](ValueId id) const { return body.ops[id]; }
  [[nodiscard]] ValueId size() const { return static_cast<ValueId>(body.ops.size()); }
  [[nodiscard]] ValueId param_count() const { return static_cast<ValueId>(next.size()); }
  [[nodiscard]] bool IsMasked(const Op& op) const { return op.operands.back() != always; }
  // By value: whether a check, a store or the next pass needs it.
  [[nodiscard]] std::vector<bool> Live() const;
  // The innermost loop that holds the op, or null.
  [[nodiscard]] const InnerLoop* InnerOf(ValueId id) const;
  ValueId Add(Opcode code, Type type, std::vector<ValueId> operands);
  ValueId Constant(Type type, int64_t number);
  ValueId Not(ValueId condition);
  ValueId Select(ValueId condition, ValueId yes, ValueId no);
  void Require(ValueId condition, ValueId mask, Reason reason = Reason::kUnreached);
};

// The paths are those whose ops are all `allowed`. `home` gives each value's block.
// An element that an inner loop keeps updating is loaded before that loop, and stored after it.
std::optional<FlatLoop> Flatten(const Graph& graph, const Cfg& cfg,
                                const std::vector<BlockId>& home, int loop,
                                bool (*allowed)(const Graph&, const Op&), bool inner_loops_store);

}  // namespace seamjit::ir
