#include "ir/threading/carried_values.h"

#include <algorithm>
#include <map>
#include <set>

namespace seamjit::ir {
namespace {

using CarriedRole = ThreadedLoop::Role;

// What has been matched of `if x < best: best, where = x, i`.
struct ExtremeMatch {
  std::optional<CarriedRole> role;
  ValueId variable = kNone;  // The one being matched.
  // By each value of a variable: that variable, and the extreme's value at that point.
  std::map<ValueId, std::pair<ValueId, ValueId>> keys;
  std::map<ValueId, size_t> uses;  // Of those values and of the comparisons.
  std::set<ValueId> comparisons;
  std::set<std::pair<const Edge*, ValueId>> updates;
};

class RoleFinder {
 public:
  RoleFinder(const LoopNest& nest, int loop, std::vector<ValueId>& sums)
      : nest_(nest),
        graph_(nest.graph),
        loop_(loop),
        header_(nest.cfg.loops[loop].header),
        params_(nest.graph.blocks[header_].params),
        sums_(sums) {}

  bool Run(const CountedLoop& counted, std::vector<ThreadedLoop::Carried>& carried) {
    FindUsers();
    std::vector<std::optional<ThreadedLoop::Carried>> found(params_.size());
    for (size_t i = 0; i < params_.size(); ++i) {
      const ValueId param = params_[i];
      const Type type = graph_.ops[param].type;
      if (type == Type::kI128 || (type == Type::kObject && !IsOnlyDropped(param))) return false;
      if (found[i]) continue;
      if (std::ranges::count(counted.counters, param, &Counter::param) != 0) {
        found[i] = {CarriedRole::kCounter, type};
      } else if (users_[param].empty()) {
        found[i] = {CarriedRole::kLastValue, type};
      } else if (!IsFloat(type) && (IsFlag(param) || IsChainOf(Opcode::kIntOr, param))) {
        found[i] = {CarriedRole::kFlag, type};
      } else if (IsChainOf(Opcode::kIntAnd, param)) {
        found[i] = {CarriedRole::kAll, type};
      } else if (const size_t known = sums_.size(); type == Type::kI64 && IsSum(param)) {
        found[i] = {CarriedRole::kSum, type};
      } else {
        sums_.resize(known);
        FindExtreme(i, found);
      }
    }
    for (const auto& variable : found) {
      if (!variable) return false;
      carried.push_back(*variable);
    }
    return true;
  }

 private:
  [[nodiscard]] bool IsInside(ValueId value) const {
    return nest_.cfg.Contains(loop_, nest_.home[value]);
  }

  [[nodiscard]] ValueId ArgumentFor(ValueId param, const Edge& edge) const {
    const std::vector<ValueId>& params = graph_.blocks[edge.target].params;
    return edge.arguments[std::ranges::find(params, param) - params.begin()];
  }

  std::vector<ValueId> SourcesOf(ValueId param) {
    std::vector<ValueId> sources;
    for (const Edge* edge : edges_[nest_.home[param]]) sources.push_back(ArgumentFor(param, *edge));
    return sources;
  }

  void FindUsers() {
    std::vector<ValueId> work = params_;
    for (const BlockId block : nest_.cfg.loops[loop_].blocks) {
      for (const Edge& arm : graph_.Terminator(block).arms) edges_[arm.target].push_back(&arm);
      for (const ValueId id : graph_.blocks[block].ops) {
        if (!IsPure(graph_.ops[id])) work.push_back(id);
      }
    }
    needed_.insert(work.begin(), work.end());
    while (!work.empty()) {
      const ValueId user = work.back();
      work.pop_back();
      const Op& op = graph_.ops[user];
      for (const ValueId used : op.code == Opcode::kParam ? SourcesOf(user) : op.operands) {
        users_[used].push_back(user);
        if (IsInside(used) && needed_.insert(used).second) work.push_back(used);
      }
    }
  }

  std::set<ValueId> MadeFrom(ValueId param) {
    std::set<ValueId> made = {param};
    for (std::vector<ValueId> work = {param}; !work.empty();) {
      const ValueId value = work.back();
      work.pop_back();
      for (const ValueId user : users_[value]) {
        if (made.insert(user).second) work.push_back(user);
      }
    }
    return made;
  }

  // Whether all that is made from `param` is itself plus other things, and that comes back to it.
  bool IsSum(ValueId param) {
    const std::set<ValueId> partials = MadeFrom(param);
    const auto is_partial = [&](ValueId value) { return partials.contains(value); };
    return std::ranges::all_of(partials, [&](ValueId value) {
      const Op& op = graph_.ops[value];
      switch (op.code) {
        case Opcode::kParam:
          return (value == param || nest_.home[value] != header_) &&
                 std::ranges::all_of(SourcesOf(value), is_partial);
        case Opcode::kSelect:
          return is_partial(op.operands[1]) && is_partial(op.operands[2]);
        case Opcode::kIntAdd:
        case Opcode::kIntAddExact:
        case Opcode::kIntAddChecked:
          sums_.push_back(value);
          return is_partial(op.operands[0]) != is_partial(op.operands[1]);
        case Opcode::kIntSub:
        case Opcode::kIntSubExact:
        case Opcode::kIntSubChecked:
          sums_.push_back(value);
          return !is_partial(op.operands[1]);
        default:
          return false;
      }
    });
  }

  // Whether nothing reads `param`, and a pass either leaves it alone or sets it to one invariant.
  bool IsFlag(ValueId param) {
    const std::set<ValueId> states = MadeFrom(param);
    std::set<ValueId> raised;
    for (const ValueId state : states) {
      const Op& op = graph_.ops[state];
      std::vector<ValueId> sources;
      if (op.code == Opcode::kSelect && !states.contains(op.operands[0])) {
        sources = {op.operands[1], op.operands[2]};
      } else if (op.code == Opcode::kParam && (state == param || nest_.home[state] != header_)) {
        sources = SourcesOf(state);
      } else {
        return false;
      }
      for (const ValueId source : sources) {
        if (!states.contains(source)) raised.insert(source);
      }
    }
    return raised.size() == 1 && !IsInside(*raised.begin());
  }

  // Whether `param` is only joined with other truths, as in `any |= x > 0`.
  bool IsChainOf(Opcode join, ValueId param) {
    const std::set<ValueId> states = MadeFrom(param);
    const auto is_state = [&](ValueId value) { return states.contains(value); };
    return std::ranges::all_of(states, [&](ValueId state) {
      const Op& op = graph_.ops[state];
      switch (op.code) {
        case Opcode::kParam:
          return (state == param || nest_.home[state] != header_) &&
                 std::ranges::all_of(SourcesOf(state), is_state);
        case Opcode::kIntNe:
          return graph_.IntegerOf(op.operands[1]) == 0;
        case Opcode::kUintResize:
          return graph_.ops[op.operands[0]].type == Type::kBool;
        default:
          return op.code == join && op.type == Type::kBool;
      }
    });
  }

  // Whether an object stays what it was or becomes null, as the box of a tuple whose items change.
  bool IsOnlyDropped(ValueId param) {
    const std::set<ValueId> states = MadeFrom(param);
    return std::ranges::all_of(states, [&](ValueId state) {
      return graph_.ops[state].code == Opcode::kParam &&
             (state == param || nest_.home[state] != header_) &&
             std::ranges::all_of(SourcesOf(state), [&](ValueId source) {
               return states.contains(source) || graph_.ops[source].code == Opcode::kConst;
             });
    });
  }

  // Whether `test` says that `offered` beats `held`. A tie or a NaN does not, so the first wins.
  bool Beats(ValueId test, ValueId offered, ValueId held, ExtremeMatch& match) const {
    const Op& op = graph_.ops[test];
    if ((op.code != Opcode::kFloatLt && op.code != Opcode::kIntLt) || offered == held ||
        graph_.ops[held].type == Type::kBool) {
      return false;
    }
    const bool is_less = op.operands == std::vector{offered, held};
    const CarriedRole role = is_less ? CarriedRole::kLeast : CarriedRole::kMost;
    if ((!is_less && op.operands != std::vector{held, offered}) ||
        match.role.value_or(role) != role) {
      return false;
    }
    match.role = role;
    if (match.comparisons.insert(test).second) ++match.uses[held];
    return true;
  }

  // The edge by which an arm goes on, past a block of its own whose ops have only `allowed`.
  [[nodiscard]] const Edge* Onward(const Edge& arm, Effects allowed) const {
    const Block& block = graph_.blocks[arm.target];
    if (nest_.cfg.predecessors[arm.target].size() != 1) return &arm;
    const bool is_plain = std::ranges::none_of(
        block.ops, [&](ValueId id) { return HasEffect(graph_.ops[id], ~(allowed | kTerminator)); });
    const Op& end = graph_.Terminator(arm.target);
    return is_plain && block.params.empty() && end.code == Opcode::kJump ? end.arms.data()
                                                                         : nullptr;
  }

  // The two edges by which the arms of a switch meet again. A share takes the first arm whenever
  // one thread would, so that one may hold checks.
  [[nodiscard]] std::optional<std::pair<const Edge*, const Edge*>> Rejoining(const Op& op) const {
    if (op.code != Opcode::kSwitch) return std::nullopt;
    const Edge* taken = Onward(op.arms[0], kExits | kGuarded | Reads(kArrays));
    const Edge* skipped = Onward(op.arms[1], kPure);
    if (taken == nullptr || skipped == nullptr || taken->target != skipped->target)
      return std::nullopt;
    return std::pair(taken, skipped);
  }

  // Whether `edge` brings `key` a value that has just beaten it.
  bool Updates(const Edge& edge, ValueId key, ExtremeMatch& match) {
    if (match.updates.contains({&edge, key})) return true;
    const ValueId offered = ArgumentFor(key, edge);
    for (const ValueId test : users_[offered]) {
      for (const ValueId branch : users_[test]) {
        const auto arms = Rejoining(graph_.ops[branch]);
        if (!arms || arms->first != &edge ||
            !Beats(test, offered, ArgumentFor(key, *arms->second), match)) {
          continue;
        }
        ++match.uses[test];
        match.updates.emplace(&edge, key);
        return true;
      }
    }
    return false;
  }

  // Whether `value` changes just when the extreme `key` does. They may be the same.
  bool Follows(ValueId value, ValueId key, ExtremeMatch& match) {
    if (const auto [known, is_new] = match.keys.try_emplace(value, match.variable, key); !is_new)
      return known->second == std::pair(match.variable, key);
    const Op& op = graph_.ops[value];
    const Op& key_op = graph_.ops[key];
    const auto passes_on = [&](ValueId from, ValueId key_from) {
      ++match.uses[from];
      return IsInside(from) &&
             (from == match.variable || nest_.home[from] != header_ ||
              graph_.ops[from].code != Opcode::kParam) &&
             Follows(from, key_from, match);
    };
    if (op.code != key_op.code) return false;
    if (op.code == Opcode::kSelect) {
      const ValueId test = op.operands[0];
      if (test != key_op.operands[0]) return false;
      if (Beats(test, key_op.operands[1], key_op.operands[2], match)) {
        ++match.uses[test];
      } else if (!passes_on(op.operands[1], key_op.operands[1])) {
        return false;
      }
      return passes_on(op.operands[2], key_op.operands[2]);
    }
    return op.code == Opcode::kParam && nest_.home[value] == nest_.home[key] &&
           std::ranges::all_of(edges_[nest_.home[key]], [&](const Edge* edge) {
             return Updates(*edge, key, match) ||
                    passes_on(ArgumentFor(value, *edge), ArgumentFor(key, *edge));
           });
  }

  // Whether nothing else depends on the variables, or on which way a comparison went.
  bool IsSealed(ExtremeMatch& match) {
    const auto has_no_other_use = [&](ValueId value) {
      return match.uses[value] == users_[value].size();
    };
    for (const ValueId test : match.comparisons) {
      if (!has_no_other_use(test)) return false;
      for (const ValueId branch : users_[test]) {
        const auto arms = Rejoining(graph_.ops[branch]);
        if (!arms) continue;
        for (const ValueId param : graph_.blocks[arms->first->target].params) {
          if (needed_.contains(param) && !match.keys.contains(param) &&
              ArgumentFor(param, *arms->first) != ArgumentFor(param, *arms->second)) {
            return false;
          }
        }
      }
    }
    return std::ranges::all_of(match.keys,
                               [&](const auto& entry) { return has_no_other_use(entry.first); });
  }

  void FindExtreme(size_t index, std::vector<std::optional<ThreadedLoop::Carried>>& found) {
    const ValueId key = params_[index];
    ExtremeMatch match;
    match.variable = key;
    if (!Follows(key, key, match)) return;
    const std::optional<CarriedRole> role = match.role;
    if (!role) return;
    std::vector<size_t> followers;
    for (size_t i = 0; i < params_.size(); ++i) {
      ExtremeMatch wider = match;
      wider.variable = params_[i];
      if (i != index && Follows(params_[i], key, wider)) {
        match = std::move(wider);
        followers.push_back(i);
      }
    }
    if (!IsSealed(match)) return;
    found[index] = {*role, graph_.ops[key].type, index};
    for (const size_t i : followers)
      found[i] = {CarriedRole::kFollower, graph_.ops[params_[i]].type, index};
  }

  const LoopNest& nest_;
  const Graph& graph_;
  int loop_;
  BlockId header_;
  const std::vector<ValueId>& params_;
  std::vector<ValueId>& sums_;
  // These three keep to the loop, and leave out snapshots and dead values.
  std::map<BlockId, std::vector<const Edge*>> edges_;  // By target.
  std::set<ValueId> needed_;
  std::map<ValueId, std::vector<ValueId>> users_;  // Once a use. A parameter uses its arguments.
};

}  // namespace

bool FindRoles(const LoopNest& nest, int loop, const CountedLoop& counted, ThreadedLoop& plan,
               std::vector<ValueId>& sums) {
  return RoleFinder(nest, loop, sums).Run(counted, plan.carried);
}

}  // namespace seamjit::ir
