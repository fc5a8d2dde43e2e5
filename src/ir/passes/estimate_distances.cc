#include "ir/passes/estimate_distances.h"

#include <algorithm>
#include <limits>
#include <map>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/passes/expand_powers.h"
#include "ir/passes/sink_guards.h"
#include "ir/splicer.h"

namespace seamjit::ir {
namespace {

constexpr size_t kMaxDistanceOps = 16;
// Far more than the rounding errors of that many ops.
constexpr double kCloseness = 0x1p-40;
// Beside the square of such a bound, neither underflow nor overflow can mislead an estimate.
constexpr double kLeastBound = 0x1p-400;
constexpr double kGreatestBound = 0x1p400;

bool IsHypot(const Op& op) { return op.code == Opcode::kCallMath && op.text == "hypot"; }

bool IsSquareRoot(const Graph& graph, const Op& op) {
  return (op.code == Opcode::kFloatIntrinsic && op.text == "sqrt") ||
         KnownExponentOf(graph, op) == 0.5;
}

// Lists the ops of a sum of squares, each after one that uses it.
bool CollectSquares(const Graph& graph, ValueId value, std::vector<ValueId>& ops) {
  const Op& op = graph.ops[value];
  ops.push_back(value);
  if (ops.size() > kMaxDistanceOps) return false;
  if (op.code == Opcode::kFloatMul) return op.operands[0] == op.operands[1];
  if (op.code != Opcode::kFloatAdd) return KnownExponentOf(graph, op) == 2;
  return CollectSquares(graph, op.operands[0], ops) && CollectSquares(graph, op.operands[1], ops);
}

// The ops that make up a distance, with the last one first. Empty if `value` is not one.
std::vector<ValueId> OpsOfDistance(const Graph& graph, ValueId value) {
  const Op& op = graph.ops[value];
  if (op.type != Type::kF64) return {};
  if (IsHypot(op)) return {value};
  std::vector<ValueId> ops;
  if (IsSquareRoot(graph, op)) ops.push_back(value);
  const bool is_sum = CollectSquares(graph, ops.empty() ? value : op.operands[0], ops);
  const auto is_call = [&](ValueId id) { return graph.ops[id].code == Opcode::kCallMath; };
  return is_sum && std::ranges::any_of(ops, is_call) ? ops : std::vector<ValueId>{};
}

class DistanceEstimator {
 public:
  explicit DistanceEstimator(Graph& graph)
      : graph_(graph), cfg_(graph), home_(DefiningBlocks(graph, cfg_)), users_(graph.ops.size()) {}

  void Run() {
    std::vector<ValueId> all;
    for (const BlockId block : cfg_.order) {
      for (const ValueId id : graph_.blocks[block].ops) {
        all.push_back(id);
        graph_.ForEachUse(graph_.ops[id], [&](ValueId value) { users_[value].push_back(id); });
      }
    }
    for (const ValueId id : all) TryToEstimate(id);
    if (comparisons_.empty()) return;
    Splicer splicer(graph_);
    splicer.Rewrite([&](ValueId id) {
      const auto found = comparisons_.find(id);
      if (found != comparisons_.end()) Decide(splicer, id, found->second);
      return found == comparisons_.end();
    });
  }

 private:
  struct Comparison {
    std::vector<ValueId> ops;  // Of the distance.
    ValueId estimate = kNone;
  };

  // Whether `id` is part of a test of finiteness, which is free to fail when it need not.
  [[nodiscard]] bool OnlyTestsFiniteness(ValueId id) const {
    while (users_[id].size() == 1 && graph_.ops[id].text == kGathers) id = users_[id][0];
    return graph_.ops[id].code == Opcode::kFloatIsFinite &&
           std::ranges::all_of(users_[id], [&](ValueId user) {
             const Op& guard = graph_.ops[user];
             return guard.code == Opcode::kGuard && guard.operands[0] == id &&
                    guard.exit.reason == Reason::kNotFinite;
           });
  }

  [[nodiscard]] bool MayEstimate(ValueId user) const {
    const Op& op = graph_.ops[user];
    return (op.code == Opcode::kFloatLt || op.code == Opcode::kFloatLe) &&
           op.operands[0] != op.operands[1] && !comparisons_.contains(user);
  }

  // The last block that comes before all of `users` and is in no further loop. kNone for no users.
  [[nodiscard]] BlockId LatestBlockFor(ValueId value, const std::vector<ValueId>& users) const {
    if (users.empty()) return kNone;
    BlockId block = home_[users[0]];
    const auto suits = [&] {
      const int loop = cfg_.loop_of[block];
      return (loop == kNone || cfg_.Contains(loop, home_[value])) &&
             std::ranges::all_of(users,
                                 [&](ValueId id) { return cfg_.Dominates(block, home_[id]); });
    };
    while (!suits()) block = cfg_.dominator[block];
    return block;
  }

  void TryToEstimate(ValueId value) {
    if (std::ranges::none_of(users_[value], [&](ValueId id) { return MayEstimate(id); })) return;
    const std::vector<ValueId> ops = OpsOfDistance(graph_, value);
    if (ops.empty()) return;
    std::vector<ValueId> tests;
    std::vector<ValueId> others;
    for (const ValueId user : users_[value]) {
      if (!OnlyTestsFiniteness(user)) (MayEstimate(user) ? tests : others).push_back(user);
    }
    if (const BlockId needed = LatestBlockFor(value, others); needed != kNone) {
      std::erase_if(tests, [&](ValueId test) { return cfg_.Dominates(needed, home_[test]); });
    }
    if (tests.empty()) return;

    const ValueId estimate = Estimate(value);
    for (const ValueId test : tests) {
      comparisons_[test] = {ops, estimate};
      std::erase(users_[value], test);
    }
    for (const ValueId op : ops) Sink(op);
    graph_.remarks.push_back(
        {graph_.ops[value].span, "a distance is compared by its squares, unless that is close"});
  }

  ValueId AddBefore(ValueId place, Opcode code, ValueId a, ValueId b) {
    const ValueId id = graph_.Add(
        {.code = code, .type = Type::kF64, .operands = {a, b}, .span = graph_.ops[place].span});
    std::vector<ValueId>& ops = graph_.blocks[home_[place]].ops;
    ops.insert(std::ranges::find(ops, place), id);
    home_.push_back(BlockId{home_[place]});
    users_.emplace_back();
    users_[a].push_back(id);
    users_[b].push_back(id);
    return id;
  }

  // The plain sum of squares, which also stands in for `value` in tests of finiteness.
  ValueId Estimate(ValueId value) {
    if (const auto found = estimates_.find(value); found != estimates_.end()) return found->second;
    const Op op = graph_.ops[value];
    const auto square = [&](ValueId x) { return AddBefore(value, Opcode::kFloatMul, x, x); };
    ValueId estimate = kNone;
    if (IsSquareRoot(graph_, op)) {
      estimate = Estimate(op.operands[0]);
    } else if (IsHypot(op) || op.code == Opcode::kFloatAdd) {
      const auto term = [&](ValueId x) { return IsHypot(op) ? square(x) : Estimate(x); };
      const ValueId first = term(op.operands[0]);
      estimate = AddBefore(value, Opcode::kFloatAdd, first, term(op.operands[1]));
    } else {
      estimate = square(op.operands[0]);
    }
    // The exact sum may overflow where the estimate just does not.
    const ValueId tested = op.code == Opcode::kFloatAdd
                               ? AddBefore(value, Opcode::kFloatAdd, estimate, estimate)
                               : estimate;
    for (const ValueId user : std::vector(users_[value])) {
      if (!OnlyTestsFiniteness(user)) continue;
      std::ranges::replace(graph_.ops[user].operands, value, tested);
      std::erase(users_[value], user);
      users_[tested].push_back(user);
    }
    return estimates_[value] = estimate;
  }

  void Sink(ValueId value) {
    // Left in place, an unused op would hold its operands back.
    if (users_[value].empty()) {
      std::erase(graph_.blocks[home_[value]].ops, value);
      for (const ValueId operand : graph_.ops[value].operands) std::erase(users_[operand], value);
      return;
    }
    const BlockId block = LatestBlockFor(value, users_[value]);
    if (block == home_[value]) return;
    std::erase(graph_.blocks[home_[value]].ops, value);
    graph_.blocks[block].ops.insert(graph_.blocks[block].ops.begin(), value);
    home_[value] = block;
  }

  ValueId Recompute(Splicer& s, ValueId value, const std::vector<ValueId>& ops) {
    Op copy = graph_.ops[value];
    if (copy.code == Opcode::kFloatAdd || IsSquareRoot(graph_, copy)) {
      for (ValueId& operand : copy.operands) {
        if (std::ranges::count(ops, operand) != 0) operand = Recompute(s, operand, ops);
      }
    }
    copy.number = 0;  // So rare a power is not worth expanding.
    return s.Add(std::move(copy));
  }

  void Decide(Splicer& s, ValueId id, const Comparison& comparison) {
    const ValueId value = comparison.ops[0];
    const Opcode code = graph_.ops[id].code;
    const bool is_left = graph_.ops[id].operands[0] == value;
    const ValueId bound = graph_.ops[id].operands[is_left ? 1 : 0];
    const auto compare = [&](ValueId distance, ValueId limit) {
      return s.Add(code, {is_left ? distance : limit, is_left ? limit : distance});
    };
    const bool is_root = IsHypot(graph_.ops[value]) || IsSquareRoot(graph_, graph_.ops[value]);
    const ValueId limit = is_root ? s.Add(Opcode::kFloatMul, {bound, bound}) : bound;
    const ValueId is_modest =
        s.Add(Opcode::kIntAnd, {s.Add(Opcode::kFloatLt, {s.Float(kLeastBound), bound}),
                                s.Add(Opcode::kFloatLt, {bound, s.Float(kGreatestBound)})});
    const ValueId margin =
        s.Add(Opcode::kSelect, {is_modest, s.Add(Opcode::kFloatMul, {limit, s.Float(kCloseness)}),
                                s.Float(std::numeric_limits<double>::infinity())});
    const ValueId gap = s.Add(Opcode::kFloatIntrinsic,
                              {s.Add(Opcode::kFloatSub, {comparison.estimate, limit})}, "fabs");
    const ValueId is_clear = s.Add(Opcode::kFloatLt, {margin, gap});
    s.Choose(id, is_clear, compare(comparison.estimate, limit),
             [&] { return compare(Recompute(s, value, comparison.ops), bound); });
  }

  Graph& graph_;
  const Cfg cfg_;
  std::vector<BlockId> home_;
  std::vector<std::vector<ValueId>> users_;
  std::map<ValueId, ValueId> estimates_;
  std::map<ValueId, Comparison> comparisons_;
};

}  // namespace

void EstimateDistances(Graph& graph) { DistanceEstimator(graph).Run(); }

}  // namespace seamjit::ir
