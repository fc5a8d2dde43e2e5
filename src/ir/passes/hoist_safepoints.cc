#include "ir/passes/hoist_safepoints.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"

namespace seamjit::ir {
namespace {

// The most fuel that may be spent with no safepoint, which bounds how long a signal waits.
constexpr int64_t kMaxPrepaidCost = int64_t{1} << 26;
// The most that a loop may add to its parent's safepoint.
constexpr int64_t kMaxAbsorbedCost = 4096;
constexpr int64_t kMaxAbsorbedTimedPasses = 16;
// In fuel, the time of a call of libm, of starting a kernel, and of a load that waits for the last.
constexpr int64_t kLaunchDelay = 128;
constexpr int64_t kLibraryCallDelay = 32;
constexpr int64_t kChainedLoadDelay = 128;

class SafepointHoister {
 public:
  explicit SafepointHoister(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        home_(DefiningBlocks(graph, cfg_)),
        has_inner_loop_(cfg_.loops.size()) {}

  void Run() {
    for (int loop = static_cast<int>(cfg_.loops.size()) - 1; loop >= 0; --loop) {
      const bool absorbed = !has_inner_loop_[loop] && Hoist(loop);
      const int parent = cfg_.loops[loop].parent;
      if (parent != kNone && !absorbed) has_inner_loop_[parent] = true;
    }
  }

  void Absorb(const std::map<BlockId, int64_t>& most_passes) {
    for (int loop = static_cast<int>(cfg_.loops.size()) - 1; loop >= 0; --loop) {
      const auto passes = most_passes.find(cfg_.loops[loop].header);
      const ValueId safepoint = MovableSafepointOf(loop);
      if (passes != most_passes.end() && safepoint != kNone)
        ChargeParent(loop, safepoint, passes->second);
    }
  }

 private:
  std::vector<ValueId>& HeaderOps(int loop) { return graph_.blocks[cfg_.loops[loop].header].ops; }

  // The header's safepoint, if it has one with a constant cost.
  ValueId SafepointOf(int loop) {
    if (loop == kNone) return kNone;
    const auto found = std::ranges::find_if(HeaderOps(loop), [&](ValueId id) {
      return graph_.ops[id].code == Opcode::kSafepoint && CostOf(id) > 0;
    });
    return found == HeaderOps(loop).end() ? kNone : *found;
  }

  [[nodiscard]] int64_t CostOf(ValueId safepoint) const {
    return graph_.IntegerOf(graph_.ops[safepoint].operands[0]).value_or(0);
  }

  [[nodiscard]] bool IsTimed(ValueId safepoint) const {
    return graph_.ops[safepoint].text == kTimedSafepoint;
  }

  // Whether the value is computed from what the previous pass left, other than a counter.
  [[nodiscard]] bool IsCarried(ValueId value, int loop, const CountedLoop& counted,
                               int depth = 6) const {
    if (std::ranges::count(graph_.blocks[cfg_.loops[loop].header].params, value) != 0)
      return std::ranges::count(counted.counters, value, &Counter::param) == 0;
    return depth > 0 && std::ranges::any_of(graph_.ops[value].operands, [&](ValueId operand) {
             return IsCarried(operand, loop, counted, depth - 1);
           });
  }

  // What a pass may take beyond its cost.
  [[nodiscard]] int64_t DelayOf(int loop, const CountedLoop& counted) const {
    int64_t delay = 0;
    bool is_chained = false;
    for (const BlockId block : cfg_.loops[loop].blocks) {
      for (const ValueId id : graph_.blocks[block].ops) {
        const Op& op = graph_.ops[id];
        if (op.code == Opcode::kCallMath) delay += kLibraryCallDelay;
        if (op.code == Opcode::kFused || op.code == Opcode::kArrayKernel) delay += kLaunchDelay;
        is_chained |= op.code == Opcode::kArrayLoad && IsCarried(op.operands[0], loop, counted);
      }
    }
    return delay + (is_chained ? kChainedLoadDelay : 0);
  }

  [[nodiscard]] bool RunsPython(int loop) const {
    return std::ranges::any_of(cfg_.loops[loop].blocks, [&](BlockId block) {
      return std::ranges::any_of(graph_.blocks[block].ops, [&](ValueId id) {
        return graph_.ops[id].code != Opcode::kSafepoint &&
               (EffectsOf(graph_.ops[id].code) & kRunsPython) == kRunsPython;
      });
    });
  }

  ValueId MovableSafepointOf(int loop) {
    const ValueId safepoint = SafepointOf(loop);
    return safepoint != kNone && graph_.ops[safepoint].exit.may_hoist && !RunsPython(loop)
               ? safepoint
               : kNone;
  }

  bool ChargeParent(int loop, ValueId safepoint, int64_t passes) {
    const int parent = cfg_.loops[loop].parent;
    if (passes >
            (IsTimed(safepoint) ? kMaxAbsorbedTimedPasses : kMaxAbsorbedCost / CostOf(safepoint)) ||
        SafepointOf(parent) == kNone)
      return false;
    std::erase(HeaderOps(loop), safepoint);
    Charge(parent, passes * CostOf(safepoint));
    return true;
  }

  // Returns whether the parent's safepoint took the cost over.
  bool Hoist(int loop) {
    const ValueId safepoint = MovableSafepointOf(loop);
    if (safepoint == kNone) return false;
    std::optional<Preheader> preheader = Preheader::Of(graph_, cfg_, home_, loop);
    if (!preheader) return false;
    const auto counted = FindCountedLoop(graph_, cfg_, home_, loop, preheader->entry());
    if (!counted) return false;

    const int64_t cost = CostOf(safepoint);
    const std::optional<int64_t> trips = ConstantTrips(graph_, counted->tests);
    const int64_t most_trips = kMaxPrepaidCost / (cost + DelayOf(loop, *counted));
    const bool is_known = trips && *trips <= most_trips;
    // The pre-test would always fail.
    if (trips && !is_known && counted->tests.size() == 1) return false;

    if (is_known && ChargeParent(loop, safepoint, *trips)) return true;
    if (IsTimed(safepoint)) return false;
    std::erase(HeaderOps(loop), safepoint);
    const ValueId total = is_known ? preheader->Integer(*trips * cost)
                                   : TestedTotal(*preheader, *counted, cost, most_trips,
                                                 graph_.ops[safepoint].exit.site);
    graph_.ops[safepoint].operands = {total};
    preheader->Adopt(safepoint);
    return false;
  }

  void Charge(int loop, int64_t extra) {
    const ValueId safepoint = SafepointOf(loop);
    const ValueId cost = graph_.Add(
        {.code = Opcode::kConst, .type = Type::kI64, .number = CostOf(safepoint) + extra});
    home_.push_back(cfg_.loops[loop].header);
    HeaderOps(loop).insert(std::ranges::find(HeaderOps(loop), safepoint), cost);
    graph_.ops[safepoint].operands = {cost};
  }

  static ValueId TestedTotal(Preheader& ahead, const CountedLoop& loop, int64_t cost,
                             int64_t most_trips, int32_t site) {
    const ValueId trips = ahead.Trips(loop.tests, site);
    const ValueId limit = ahead.Integer(most_trips);
    ahead.Add(Opcode::kGuard, {ahead.Add(Opcode::kIntLe, {trips, limit})}, site);
    const ValueId zero = ahead.Integer(0);
    const ValueId passes =
        ahead.Add(Opcode::kSelect, {ahead.Add(Opcode::kIntLt, {zero, trips}), trips, zero});
    return ahead.Add(Opcode::kIntMul, {passes, ahead.Integer(cost)});
  }

  Graph& graph_;
  const Cfg cfg_;
  std::vector<BlockId> home_;
  std::vector<bool> has_inner_loop_;  // Not counting those whose cost it has absorbed.
};

}  // namespace

void HoistSafepoints(Graph& graph) { SafepointHoister(graph).Run(); }

void AbsorbSafepoints(Graph& graph, const std::map<BlockId, int64_t>& most_passes) {
  SafepointHoister(graph).Absorb(most_passes);
}

}  // namespace seamjit::ir
