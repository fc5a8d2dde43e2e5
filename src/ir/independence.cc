#include "ir/independence.h"

#include <algorithm>
#include <map>
#include <set>

namespace seamjit::ir {
namespace {

constexpr size_t kMostRivals = 4096;

class DependenceFinder {
 public:
  DependenceFinder(const LoopNest& nest, int loop, const CountedLoop& counted, ThreadedLoop& plan,
                   std::vector<ValueId>& sums)
      : nest_(nest),
        graph_(nest.graph),
        loop_(loop),
        shape_(nest.cfg.loops[loop]),
        counted_(counted),
        plan_(plan),
        sums_(sums) {}

  std::string_view Run() {
    for (const BlockId block : shape_.blocks) {
      if (LeavesEarly(block)) return "it may end early";
      for (const ValueId id : graph_.blocks[block].ops) {
        if (!SuitsWorker(graph_.ops[id], block))
          return "it does more than arithmetic on numbers and array elements";
        Note(id);
      }
    }
    for (const ValueId param : graph_.blocks[shape_.header].params) {
      if (!FindRole(param)) return "each pass needs a variable from the one before";
    }
    return CompareAccesses();
  }

 private:
  [[nodiscard]] bool IsInside(ValueId value) const {
    return nest_.cfg.Contains(loop_, nest_.home[value]);
  }

  // An arm that only leaves machine code is a check like any other.
  [[nodiscard]] bool LeavesEarly(BlockId block) const {
    if (std::ranges::count(counted_.tests, block, &CountedTest::block) != 0) return false;
    return std::ranges::any_of(graph_.Terminator(block).arms, [&](const Edge& arm) {
      const Op& end = graph_.Terminator(arm.target);
      return !nest_.cfg.Contains(loop_, arm.target) &&
             (end.code != Opcode::kExit || end.exit.reason == Reason::kLoopDone);
    });
  }

  [[nodiscard]] bool SuitsWorker(const Op& op, BlockId block) const {
    const auto is_passable = [&](ValueId value) {
      const Op& used = graph_.ops[value];
      return IsInside(value) ? used.type != Type::kObject
                             : used.type != Type::kI128 || used.code == Opcode::kConst;
    };
    if (op.code == Opcode::kInput || !std::ranges::all_of(op.operands, is_passable)) return false;
    for (const Edge& arm : op.arms) {
      if (nest_.cfg.Contains(loop_, arm.target) && !std::ranges::all_of(arm.arguments, is_passable))
        return false;
    }
    if (IsPure(op) || op.code == Opcode::kSafepoint || !op.arms.empty()) return true;
    // The header runs once more for each share of the passes.
    if (block == shape_.header) return false;
    return op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore ||
           op.code == Opcode::kKeep || (EffectsOf(op.code) & ~(kExits | kGuarded)) == 0;
  }

  void Note(ValueId id) {
    const Op& op = graph_.ops[id];
    if (op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore) accesses_.push_back(id);
    for (const ValueId operand : op.operands) users_[operand].push_back(id);
    for (const Edge& arm : op.arms) {
      if (!nest_.cfg.Contains(loop_, arm.target)) continue;
      for (size_t i = 0; i < arm.arguments.size(); ++i) {
        const ValueId param = graph_.blocks[arm.target].params[i];
        users_[arm.arguments[i]].push_back(param);
        sources_[param].push_back(arm.arguments[i]);
      }
    }
  }

  bool FindRole(ValueId param) {
    const Type type = graph_.ops[param].type;
    if (type == Type::kObject || type == Type::kI128) return false;
    if (std::ranges::count(counted_.counters, param, &Counter::param) != 0) {
      plan_.roles.push_back(ThreadedLoop::Role::kCounter);
    } else if (users_[param].empty()) {
      plan_.roles.push_back(ThreadedLoop::Role::kLastValue);
    } else if (type == Type::kI64 && IsSum(param)) {
      plan_.roles.push_back(ThreadedLoop::Role::kSum);
    } else {
      return false;
    }
    return true;
  }

  // Whether all that is made from `param` is itself plus other things, and that comes back to it.
  bool IsSum(ValueId param) {
    std::set<ValueId> partials = {param};
    for (std::vector<ValueId> work = {param}; !work.empty();) {
      const ValueId value = work.back();
      work.pop_back();
      for (const ValueId user : users_[value]) {
        if (partials.insert(user).second) work.push_back(user);
      }
    }
    const auto is_partial = [&](ValueId value) { return partials.contains(value); };
    return std::ranges::all_of(partials, [&](ValueId value) {
      const Op& op = graph_.ops[value];
      switch (op.code) {
        case Opcode::kParam:
          return (value == param || nest_.home[value] != shape_.header) &&
                 std::ranges::all_of(sources_[value], is_partial);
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

  // A loop that is entered half way takes its range's step as a word.
  ValueId RangeStep() {
    for (const Counter& counter : counted_.counters) {
      if (graph_.IntegerOf(counter.first)) continue;
      for (const ValueId user : users_[counter.param]) {
        const Op& op = graph_.ops[user];
        if (op.code == Opcode::kIntMulExact && op.operands[0] == counter.param)
          return op.operands[1];
      }
    }
    return kNone;
  }

  std::string_view CompareAccesses() {
    std::map<ValueId, size_t> numbers;
    const auto number_of = [&](ValueId access) -> std::optional<size_t> {
      if (const auto known = numbers.find(access); known != numbers.end()) return known->second;
      std::optional<Footprint> footprint = FootprintOf(nest_, loop_, access);
      if (!footprint) return std::nullopt;
      plan_.footprints.push_back(*std::move(footprint));
      return numbers[access] = plan_.footprints.size() - 1;
    };
    const ValueId step = RangeStep();
    for (const ValueId store : accesses_) {
      if (graph_.ops[store].code != Opcode::kArrayStore) continue;
      for (const ValueId other : accesses_) {
        const int64_t written = graph_.ops[store].number;
        const int64_t touched = graph_.ops[other].number;
        if (written != touched && written != 0 && touched != 0) continue;
        const std::optional<size_t> first = number_of(store);
        const std::optional<size_t> second = number_of(other);
        if (!first || !second || plan_.rivals.size() == kMostRivals)
          return "which elements a pass uses is not known beforehand";
        if (PassesCollide(graph_, plan_.footprints[*first], plan_.footprints[*second], step))
          return "one pass may write an element that another uses";
        plan_.rivals.emplace_back(*first, *second);
      }
    }
    return {};
  }

  const LoopNest& nest_;
  const Graph& graph_;
  int loop_;
  const Loop& shape_;
  const CountedLoop& counted_;
  ThreadedLoop& plan_;
  std::vector<ValueId>& sums_;
  std::vector<ValueId> accesses_;
  // Within the loop, and leaving out snapshots. A parameter uses its arguments.
  std::map<ValueId, std::vector<ValueId>> users_;
  std::map<ValueId, std::vector<ValueId>> sources_;
};

}  // namespace

std::string_view FindDependence(const LoopNest& nest, int loop, ThreadedLoop& plan,
                                std::vector<ValueId>& sums) {
  const std::optional<CountedLoop>& counted = nest.loops[loop];
  if (!counted) return "its number of passes is not known beforehand";
  return DependenceFinder(nest, loop, *counted, plan, sums).Run();
}

}  // namespace seamjit::ir
