#include "ir/passes/prove_checks.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/range_facts.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/pretests.h"
#include "ir/passes/hoist_safepoints.h"
#include "ir/passes/simplify.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

// After this many, nothing is assumed of any loop's parameters.
constexpr int kMaxRangeSweeps = 12;
// How many ops are followed to find what a pass adds to a parameter.
constexpr int kMaxStepOps = 64;
constexpr int kMaxShortRange = 256;

class CheckProver {
 public:
  explicit CheckProver(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        home_(DefiningBlocks(graph, cfg_)),
        sources_(IncomingArguments(graph, cfg_)),
        edge_counts_(IncomingEdgeCounts(graph, cfg_)),
        facts_(graph),
        assumed_(graph.ops.size()),
        defined_(graph.ops.size()) {
    // Each block follows its dominator, and all that reach it other than round a loop.
    children_.resize(graph.blocks.size());
    for (const BlockId block : cfg_.order) {
      if (block != 0) children_[cfg_.dominator[block]].push_back(block);
    }
  }

  void Run() {
    for (int sweep = 1;; ++sweep) {
      Sweep();
      if (!WidenAssumptions(sweep)) break;
    }
    const std::map<BlockId, int64_t> most_passes = MostPasses();
    if (!proofs_.empty()) Rewrite();
    if (!most_passes.empty()) AbsorbSafepoints(graph_, most_passes);
    if (!proofs_.empty()) Simplify(graph_);
  }

 private:
  struct Proof {
    ValueId op;
    ValueId same = kNone;            // What a select, say, always equals.
    std::optional<bool> truth = {};  // Of a condition, or of a guard's or a switch's operand.
  };

  void Sweep() {
    proofs_.clear();
    trips_.assign(cfg_.loops.size(), std::nullopt);
    incoming_.assign(graph_.ops.size(), std::nullopt);
    entering_.clear();
    reached_.assign(graph_.blocks.size(), false);
    reached_[0] = true;
    // A block to visit, and how many facts hold at the end of its dominator.
    for (std::vector<std::pair<BlockId, size_t>> work = {{0, 0}}; !work.empty();) {
      const auto [block, mark] = work.back();
      work.pop_back();
      if (!reached_[block]) continue;
      facts_.ForgetSince(mark);
      Enter(block);
      for (const ValueId id : graph_.blocks[block].ops) Visit(id);
      Leave(block);
      for (size_t i = children_[block].size(); i-- > 0;)
        work.emplace_back(children_[block][i], facts_.Mark());
    }
  }

  void AssumeArm(const Op& branch, size_t arm) {
    if (branch.code == Opcode::kSwitch) facts_.Assume(branch.operands[0], arm == 0);
  }

  void Enter(BlockId block) {
    if (block != 0 && edge_counts_[block] == 1) {
      const Op& branch = graph_.Terminator(cfg_.dominator[block]);
      AssumeArm(branch, branch.arms[0].target == block ? 0 : 1);
    }
    for (const ValueId param : graph_.blocks[block].params) {
      Interval range = incoming_[param].value_or(Interval{});
      if (graph_.ops[param].type == Type::kBool) {
        range = Interval::Truth();
      } else if (block == 0 || graph_.ops[param].type != Type::kI64) {
        range = {};
      } else if (cfg_.IsHeader(block)) {
        entering_[param] = range;
        range = *(assumed_[param] = Hull(range, assumed_[param].value_or(range)));
      }
      facts_.DefineParam(param, defined_[param] = range);
    }
  }

  void Visit(ValueId id) {
    const Op& op = graph_.ops[id];
    facts_.Define(id);
    defined_[id] = facts_.RangeOf(id);
    if (op.code == Opcode::kGuard || op.code == Opcode::kSwitch) {
      const std::optional<bool> truth = facts_.TruthOf(op.operands[0]);
      if (op.code == Opcode::kSwitch ? truth.has_value() : truth == true)
        proofs_.push_back({id, kNone, truth});
      if (op.code == Opcode::kGuard) facts_.Assume(op.operands[0], true);
    } else if (const ValueId same = facts_.EqualOperand(op); same != kNone) {
      proofs_.push_back({id, same});
    } else if (op.type == Type::kBool && op.code != Opcode::kConst &&
               defined_[id] != Interval::Truth()) {
      proofs_.push_back({id, kNone, defined_[id].low != 0});
    } else if (op.type == Type::kI64 && Exact(op.code) != op.code &&
               facts_.UnwrappedRangeOf(op).Fits()) {
      proofs_.push_back({id});
    }
  }

  void Leave(BlockId block) {
    const Op& branch = graph_.Terminator(block);
    for (size_t arm = 0; arm < branch.arms.size(); ++arm) {
      const size_t mark = facts_.Mark();
      AssumeArm(branch, arm);
      if (!facts_.IsImpossible()) Follow(block, branch.arms[arm]);
      facts_.ForgetSince(mark);
    }
  }

  void Follow(BlockId from, const Edge& edge) {
    reached_[edge.target] = true;
    for (size_t i = 0; i < edge.arguments.size(); ++i) {
      const Interval range = facts_.RangeOf(edge.arguments[i]);
      std::optional<Interval>& all = incoming_[graph_.blocks[edge.target].params[i]];
      all = Hull(range, all.value_or(range));
    }
    if (cfg_.IsHeader(edge.target) && cfg_.dominator[edge.target] == from) CountTrips(edge);
  }

  void CountTrips(const Edge& entry) {
    const int loop = cfg_.loop_of[entry.target];
    if (std::cmp_not_equal(edge_counts_[entry.target], cfg_.loops[loop].latches.size() + 1)) return;
    const std::optional<CountedLoop> counted = FindCountedLoop(graph_, cfg_, home_, loop, entry);
    if (!counted) return;
    const CountedTest& test = counted->tests[0];
    const Interval trips = facts_.RangeOf(test.bound) - facts_.RangeOf(test.first);
    if (trips.high <= INT64_MAX) trips_[loop] = Hull(Interval::Just(0), Interval::Just(trips.high));
  }

  // What the edges into a loop pass to its parameter, or else those that go round it.
  [[nodiscard]] std::vector<ValueId> ArgumentsOf(ValueId param, bool going_round) const {
    const BlockId header = home_[param];
    const std::vector<ValueId>& params = graph_.blocks[header].params;
    const auto index = std::ranges::find(params, param) - params.begin();
    std::vector<ValueId> arguments;
    for (const BlockId from : cfg_.predecessors[header]) {
      if (cfg_.Contains(cfg_.loop_of[header], from) != going_round) continue;
      for (const Edge& arm : graph_.Terminator(from).arms) {
        if (arm.target == header) arguments.push_back(arm.arguments[index]);
      }
    }
    return arguments;
  }

  // By how much `value` exceeds `param`, if it is that plus some terms.
  std::optional<Interval> Excess(ValueId value, ValueId param, int& budget) const {
    if (value == param) return Interval::Just(0);
    const Op& op = graph_.ops[value];
    if (--budget < 0 || !cfg_.Contains(cfg_.loop_of[home_[param]], home_[value])) return {};
    if (op.code == Opcode::kSelect)
      return ExcessOfAny({op.operands[1], op.operands[2]}, param, budget);
    if (op.code == Opcode::kParam) {
      if (!cfg_.IsHeader(home_[value])) return ExcessOfAny(sources_[value], param, budget);
      if (home_[value] == home_[param]) return {};
      const std::optional<Interval> first = ExcessOfAny(ArgumentsOf(value, false), param, budget);
      const std::optional<Interval> growth = Growth(value, budget);
      return first && growth ? std::optional(*first + *growth) : std::nullopt;
    }
    const bool adds = Exact(op.code) == Opcode::kIntAddExact;
    if (!adds && Exact(op.code) != Opcode::kIntSubExact) return {};
    const std::optional<Interval> earlier = Excess(op.operands[0], param, budget);
    if (!earlier) return {};
    return adds ? *earlier + defined_[op.operands[1]] : *earlier - defined_[op.operands[1]];
  }

  std::optional<Interval> ExcessOfAny(const std::vector<ValueId>& values, ValueId param,
                                      int& budget) const {
    std::optional<Interval> all;
    for (const ValueId value : values) {
      const std::optional<Interval> excess = Excess(value, param, budget);
      if (!excess || !excess->Fits()) return {};
      all = Hull(*excess, all.value_or(*excess));
    }
    return all;
  }

  // How far its loop's trip count lets a parameter move from its first value.
  std::optional<Interval> Growth(ValueId param, int& budget) const {
    const std::optional<Interval>& trips = trips_[cfg_.loop_of[home_[param]]];
    if (!trips) return {};
    const std::optional<Interval> step = ExcessOfAny(ArgumentsOf(param, true), param, budget);
    return step ? std::optional(*step * *trips) : std::nullopt;
  }

  [[nodiscard]] Interval Reach(ValueId param) const {
    int budget = kMaxStepOps;
    const std::optional<Interval> growth = Growth(param, budget);
    return growth ? Overlap(entering_.at(param) + *growth, {}) : Interval{};
  }

  // By header, for each loop with a parameter that always moves one way through a short range.
  [[nodiscard]] std::map<BlockId, int64_t> MostPasses() const {
    std::map<BlockId, int64_t> most_passes;
    for (const auto& [param, first] : entering_) {
      const __int128_t width = defined_[param].high - defined_[param].low;
      if (width > kMaxShortRange) continue;
      int budget = kMaxStepOps;
      const std::optional<Interval> step = ExcessOfAny(ArgumentsOf(param, true), param, budget);
      if (step && (step->low > 0 || step->high < 0))
        most_passes[home_[param]] = static_cast<int64_t>(width);
    }
    return most_passes;
  }

  // A vector copy starts a pass before the one ahead of it has made all its checks, so those may
  // not be what bounds its parameters. Any loop that tests a parameter first may get such a copy.
  [[nodiscard]] bool MayRunAhead(BlockId header) const {
    const Op& branch = graph_.Terminator(header);
    if (branch.code != Opcode::kSwitch) return false;
    const Op& test = graph_.ops[branch.operands[0]];
    return test.code == Opcode::kIntLt && graph_.ops[test.operands[0]].code == Opcode::kParam &&
           home_[test.operands[0]] == header;
  }

  // False if every assumption has been borne out.
  bool WidenAssumptions(int sweep) {
    bool widened = false;
    for (const auto& [param, first] : entering_) {
      const Interval assumed = defined_[param];
      const Interval seen =
          MayRunAhead(home_[param]) ? Interval{} : incoming_[param].value_or(Interval{});
      if (seen.IsWithin(assumed)) continue;
      const Interval reach = Reach(param);
      if (Overlap(seen, reach).IsWithin(assumed)) continue;
      // A count that falls most often stops at zero.
      const __int128_t floor = seen.low >= 0 ? std::max<__int128_t>(reach.low, 0) : reach.low;
      assumed_[param] = Hull(assumed, {seen.low < assumed.low ? floor : assumed.low,
                                       seen.high > assumed.high ? reach.high : assumed.high});
      widened = true;
    }
    if (widened && sweep >= kMaxRangeSweeps) std::ranges::fill(assumed_, Interval{});
    return widened;
  }

  void Rewrite() {
    std::vector<ValueId> truths;
    for (const int64_t number : {0, 1}) {
      truths.push_back(graph_.Add({.code = Opcode::kConst, .type = Type::kBool, .number = number}));
    }
    graph_.blocks[0].ops.insert(graph_.blocks[0].ops.begin(), truths.begin(), truths.end());
    Replacements replacements(graph_);
    for (const Proof& proof : proofs_) {
      Op& op = graph_.ops[proof.op];
      const Reason reason = op.exit.reason;
      if (HasEffect(op, kExits) && (reason == Reason::kBounds || reason == Reason::kOverflow)) {
        graph_.remarks.push_back({op.span, reason == Reason::kBounds
                                               ? "an index is proved to be in bounds"
                                               : "an integer is proved not to overflow"});
      }
      if (proof.same != kNone) {
        replacements.Replace(proof.op, proof.same);
      } else if (!proof.truth) {
        op.code = Exact(op.code);
        op.exit = {};
      } else if (op.type == Type::kBool) {
        replacements.Replace(proof.op, truths[*proof.truth ? 1 : 0]);
      } else {
        op.operands = {truths[*proof.truth ? 1 : 0]};
      }
    }
    replacements.Apply(graph_, cfg_);
  }

  Graph& graph_;
  const Cfg cfg_;
  const std::vector<BlockId> home_;
  const std::vector<std::vector<ValueId>> sources_;
  const std::vector<int> edge_counts_;
  std::vector<std::vector<BlockId>> children_;  // In the dominator tree.
  RangeFacts facts_;
  std::vector<std::optional<Interval>> assumed_;  // By parameter of a loop.

  // What the latest sweep found.
  std::vector<Interval> defined_;                  // By value: its range where it is defined.
  std::vector<std::optional<Interval>> incoming_;  // By parameter: what all edges pass.
  std::map<ValueId, Interval> entering_;           // By parameter of a loop: its first value.
  std::vector<std::optional<Interval>> trips_;     // By loop.
  std::vector<bool> reached_;                      // By block.
  std::vector<Proof> proofs_;
};

}  // namespace

void ProveChecks(Graph& graph) { CheckProver(graph).Run(); }

}  // namespace seamjit::ir
