#include "ir/threading/independence.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/threading/carried_values.h"
#include "ir/threading/private_arrays.h"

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
        sums_(sums),
        own_arrays_(ArraysMadeIn(nest, loop)) {}

  std::string_view Run() {
    for (const BlockId block : shape_.blocks) {
      if (LeavesEarly(block)) return "it may end early";
      for (const ValueId id : graph_.blocks[block].ops) {
        if (!SuitsWorker(id, block))
          return "it does more than arithmetic on numbers and array elements";
        for (const Access& access : AccessesOf(graph_, id)) {
          if (!own_arrays_.contains(access.owner)) accesses_.push_back(access);
        }
      }
    }
    if (!FindRoles(nest_, loop_, counted_, plan_, sums_) ||
        (!own_arrays_.empty() &&
         std::ranges::count(plan_.carried, Type::kPtr, &ThreadedLoop::Carried::type) != 0)) {
      return "each pass needs a variable from the one before";
    }
    plan_.scratches = TakeScratchArrays(nest_, loop_, accesses_);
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

  [[nodiscard]] bool SuitsWorker(ValueId id, BlockId block) const {
    const Op& op = graph_.ops[id];
    const auto is_available = [&](ValueId value) {
      const Op& used = graph_.ops[value];
      return IsInside(value) || used.type != Type::kI128 || used.code == Opcode::kConst;
    };
    const auto is_usable = [&](ValueId value) {
      return is_available(value) &&
             (op.code == Opcode::kKeep || op.code == Opcode::kSelect || !IsInside(value) ||
              graph_.ops[value].type != Type::kObject || own_arrays_.contains(value));
    };
    if (op.code == Opcode::kInput || !std::ranges::all_of(op.operands, is_usable)) return false;
    for (const Edge& arm : op.arms) {
      if (nest_.cfg.Contains(loop_, arm.target) &&
          !std::ranges::all_of(arm.arguments, is_available))
        return false;
    }
    if (IsPure(op) || op.code == Opcode::kSafepoint || !op.arms.empty()) return true;
    // The header runs once more for each share of the passes.
    if (block == shape_.header) return false;
    if (op.code == Opcode::kIsSpare) return own_arrays_.contains(op.operands[0]);
    if (op.code == Opcode::kHeapLoad) {
      const Op& base = graph_.ops[op.operands[0]];
      return op.number == kArrayDataField && base.code == Opcode::kBitcast &&
             own_arrays_.contains(base.operands[0]);
    }
    return !AccessesOf(graph_, id).empty() || op.code == Opcode::kArrayNew ||
           op.code == Opcode::kKeep || (EffectsOf(op.code) & ~(kExits | kGuarded)) == 0;
  }

  // A loop that is entered half way takes its range's step as a word.
  ValueId RangeStep() {
    for (const Counter& counter : counted_.counters) {
      if (graph_.IntegerOf(counter.first)) continue;
      for (const BlockId block : shape_.blocks) {
        for (const ValueId id : graph_.blocks[block].ops) {
          const Op& op = graph_.ops[id];
          if (op.code == Opcode::kIntMulExact && op.operands[0] == counter.param)
            return op.operands[1];
        }
      }
    }
    return kNone;
  }

  std::string_view CompareAccesses() {
    std::map<const Access*, size_t> numbers;
    const auto number_of = [&](const Access& access) -> std::optional<size_t> {
      if (const auto known = numbers.find(&access); known != numbers.end()) return known->second;
      std::optional<Footprint> footprint = FootprintOf(nest_, loop_, access);
      if (!footprint) return std::nullopt;
      plan_.footprints.push_back(*std::move(footprint));
      return numbers[&access] = plan_.footprints.size() - 1;
    };
    const ValueId step = RangeStep();
    for (const Access& store : accesses_) {
      if (!store.is_store) continue;
      for (const Access& other : accesses_) {
        if (store.alias_set != other.alias_set && store.alias_set != 0 && other.alias_set != 0)
          continue;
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
  const std::set<ValueId> own_arrays_;
  std::vector<Access> accesses_;  // To memory that the threads share.
};

}  // namespace

std::string_view FindDependence(const LoopNest& nest, int loop, ThreadedLoop& plan,
                                std::vector<ValueId>& sums) {
  const std::optional<CountedLoop>& counted = nest.loops[loop];
  if (!counted) return "its number of passes is not known beforehand";
  return DependenceFinder(nest, loop, *counted, plan, sums).Run();
}

}  // namespace seamjit::ir
