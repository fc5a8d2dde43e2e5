#include "ir/passes/hoist_guards.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/tokens.h"
#include "ir/loops/counted_loop.h"
#include "ir/loops/preheader.h"
#include "ir/loops/pretests.h"

namespace seamjit::ir {
namespace {

// LLVM unrolls a loop this short, and then folds its checks.
constexpr int64_t kMaxUnrolledTrips = 8;

// Whether a check is likely to hold even where the program would not have made it.
bool SeldomFails(Reason reason) {
  return reason == Reason::kType || reason == Reason::kShape || reason == Reason::kDivisor ||
         reason == Reason::kOverflow;
}

bool IsCheck(const Op& op) { return EffectsOf(op.code) == kExits && op.code != Opcode::kLoopEntry; }

// What lasts from one loop to the next.
struct Function {
  Graph& graph;
  Cfg cfg;
  std::vector<BlockId> home;
  std::vector<Reason> reasons;  // By op: its reason before it became a pre-test.
  // By block: whether, at its end, a guard or a branch in the current loop may protect what
  // follows.
  std::vector<bool> sheltered;
  // The same for loads from the heap, which any test of an invariant may protect, and no other.
  std::vector<bool> heap_sheltered;
  std::map<Token, TokenOrigin> origins = {};
};

class LoopHoister {
 public:
  LoopHoister(Function& function, int loop, Preheader& preheader)
      : function_(function),
        graph_(function.graph),
        cfg_(function.cfg),
        loop_(loop),
        preheader_(preheader),
        pretests_(graph_, preheader) {}

  void Run() {
    // Invariants go first, since a loop's bound may be one of them.
    Sweep();
    counted_ = FindCountedLoop(graph_, cfg_, function_.home, loop_, preheader_.entry());
    if (!counted_) return;
    if (ConstantTrips(graph_, counted_->tests).value_or(INT64_MAX) <= kMaxUnrolledTrips) return;
    pretests_.Follow(*counted_);
    Sweep();
  }

 private:
  // Where an op stands in the loop.
  struct Place {
    bool on_every_pass = false;
    bool sheltered = false;
    bool heap_sheltered = false;
    size_t tests_passed = 0;
    bool is_chosen_by_data = false;
  };

  // Whether nothing in the loop writes what `load` reads.
  [[nodiscard]] bool HasInvariantTokens(const Op& load) const {
    return graph_.IsPinned() && std::ranges::none_of(load.after, [&](Token token) {
             const auto origin = function_.origins.find(token);
             return origin != function_.origins.end() && cfg_.Contains(loop_, origin->second.block);
           });
  }

  [[nodiscard]] bool IsInvariant(ValueId value) const {
    return !cfg_.Contains(loop_, function_.home[value]);
  }

  [[nodiscard]] bool HasInvariantOperands(const Op& op) const {
    return std::ranges::all_of(op.operands, [&](ValueId value) { return IsInvariant(value); });
  }

  // Whether a condition varies, but not with the counters. It is then unlikely to be what keeps an
  // index in bounds.
  [[nodiscard]] bool IsAboutData(ValueId condition) const {
    const Op& op = graph_.ops[condition];
    if (IsInvariant(condition) || op.code == Opcode::kParam) return false;
    return std::ranges::all_of(op.operands, [&](ValueId value) {
      if (graph_.ops[value].type != Type::kBool) return !pretests_.IsAffine(value);
      return graph_.IntegerOf(value) || IsAboutData(value);
    });
  }

  // Whether only such conditions, and the loop's own tests, lead to `block`.
  bool NoteChoiceOf(BlockId block) {
    const BlockId above = cfg_.dominator[block];
    const Op& branch = graph_.Terminator(above);
    const bool is_chosen = block == cfg_.loops[loop_].header ||
                           (chosen_by_data_.contains(above) &&
                            (cfg_.predecessors[block].size() > 1 || branch.arms.size() == 1 ||
                             std::ranges::count(counted_->tests, above, &CountedTest::block) != 0 ||
                             IsAboutData(branch.operands[0])));
    if (is_chosen) chosen_by_data_.insert(block);
    return is_chosen;
  }

  // A bounds check that some passes skip is tested ahead on a guess. The loop takes the blame, so
  // that one recompilation withdraws all such guesses.
  [[nodiscard]] bool MayGuess(ValueId check, const Place& place) const {
    return !place.on_every_pass && place.is_chosen_by_data && ReasonOf(check) == Reason::kBounds &&
           !counted_->has_other_ways_out && preheader_.exit().may_hoist;
  }

  [[nodiscard]] Place PlaceOf(BlockId block) const {
    Place place{.on_every_pass = DominatesLatches(cfg_, loop_, block)};
    if (block == cfg_.loops[loop_].header) return place;
    // A branch on an invariant, such as a union's tag, may be all that makes its arm safe.
    const Op& branch = graph_.Terminator(cfg_.dominator[block]);
    const bool is_chosen = cfg_.predecessors[block].size() == 1 && branch.arms.size() > 1 &&
                           HasInvariantOperands(branch);
    place.sheltered = is_chosen || function_.sheltered[cfg_.dominator[block]];
    place.heap_sheltered = is_chosen || function_.heap_sheltered[cfg_.dominator[block]];
    if (counted_) {
      place.tests_passed = std::ranges::count_if(counted_->tests, [&](const CountedTest& test) {
        return test.block != block && cfg_.Dominates(test.block, block);
      });
    }
    return place;
  }

  // What could leave an inner loop is already in its preheader, which is a block of this one.
  void Sweep() {
    for (BlockId block : cfg_.loops[loop_].blocks) {
      Place place = PlaceOf(block);
      place.is_chosen_by_data = counted_ && NoteChoiceOf(block);
      std::vector<ValueId> kept;
      for (ValueId id : graph_.blocks[block].ops) {
        if (cfg_.loop_of[block] == loop_ && TryToHoist(id, place)) continue;
        kept.push_back(id);
        place.sheltered |= IsProtecting(id);
        place.heap_sheltered |=
            graph_.ops[id].code == Opcode::kGuard && HasInvariantOperands(graph_.ops[id]);
      }
      graph_.blocks[block].ops = std::move(kept);
      function_.sheltered[block] = place.sheltered;
      function_.heap_sheltered[block] = place.heap_sheltered;
    }
  }

  [[nodiscard]] Reason ReasonOf(ValueId check) const {
    return check < std::ssize(function_.reasons) ? function_.reasons[check] : Reason::kPretest;
  }

  [[nodiscard]] bool IsProtecting(ValueId id) const {
    return graph_.ops[id].code == Opcode::kGuard && Protects(ReasonOf(id));
  }

  // Returns whether the op has left its block.
  bool TryToHoist(ValueId id, Place& place) {
    if (!HasInvariantOperands(graph_.ops[id])) return counted_ && TryToTestAtEnds(id, place);
    if (!MayMove(id, place)) return false;
    const bool is_check = IsCheck(graph_.ops[id]);
    if (is_check && MayGuess(id, place)) graph_.ops[id].exit.site = preheader_.exit().site;
    const Opcode code = graph_.ops[id].code;
    if (is_check || code == Opcode::kArrayLoad || code == Opcode::kHeapLoad) {
      const int32_t site = is_check ? graph_.ops[id].exit.site : preheader_.exit().site;
      std::vector<ValueId> operands = graph_.ops[id].operands;
      for (ValueId& value : operands) value = pretests_.Defined(value, site);
      graph_.ops[id].operands = std::move(operands);
    }
    preheader_.Adopt(id);
    pretests_.NoteHoisted(id);
    return true;
  }

  [[nodiscard]] bool MayMove(ValueId id, const Place& place) const {
    const Op& op = graph_.ops[id];
    if (IsPure(op)) return true;
    if (IsCheck(op)) {
      if (!op.exit.may_hoist) return false;
      if (op.code != Opcode::kGuard) return true;
      return graph_.IntegerOf(op.operands[0]) != 0 &&
             (place.on_every_pass || SeldomFails(ReasonOf(id)) || MayGuess(id, place));
    }
    const bool reads_heap = op.code == Opcode::kHeapLoad || op.code == Opcode::kHeapRead;
    if (reads_heap ? place.heap_sheltered : place.sheltered) return false;
    if (op.code == Opcode::kCallMath) return true;
    if (op.code == Opcode::kArrayLoad) {
      // Any branch may be what keeps it in bounds, except a counter's test: the address of an
      // element that such a test protects depends on the counter.
      return counted_ && !counted_->has_other_ways_out && place.on_every_pass &&
             preheader_.exit().may_hoist && HasInvariantTokens(op);
    }
    const bool gets_defined = op.code == Opcode::kHeapLoad && preheader_.exit().may_hoist;
    if (!gets_defined &&
        std::ranges::any_of(op.operands, [&](ValueId v) { return pretests_.MayBePoison(v); })) {
      return false;
    }
    if (reads_heap) return HasInvariantTokens(op);
    return EffectsOf(op.code) == kGuarded && place.on_every_pass;
  }

  // Returns whether the op has left its block. Checked arithmetic stays, as its exact form.
  bool TryToTestAtEnds(ValueId id, Place& place) {
    const Op& op = graph_.ops[id];
    std::vector<bool> is_invariant;
    for (ValueId value : op.operands) is_invariant.push_back(IsInvariant(value));
    pretests_.NoteVarying(id, is_invariant);
    if (!IsCheck(op) || !op.exit.may_hoist || place.tests_passed == 0) return false;

    if (op.code != Opcode::kGuard) {
      if (pretests_.IsAffine(id)) pretests_.RequireNoOverflow(id, place.tests_passed);
      return false;
    }
    const ValueId condition = op.operands[0];
    const bool is_guess = MayGuess(id, place);
    if ((!place.on_every_pass && !is_guess) || !pretests_.IsConvex(condition)) return false;
    // A `break` may be what keeps the index in bounds.
    const Reason reason = ReasonOf(id);
    if (reason == Reason::kBounds && counted_->has_other_ways_out) return false;
    place.sheltered |= IsProtecting(id) && pretests_.HasInvariantPart(condition);
    place.heap_sheltered |= pretests_.HasInvariantPart(condition);
    const int32_t site = is_guess ? preheader_.exit().site : op.exit.site;
    const ValueId pretest = pretests_.RequireOnEveryPass(condition, place.tests_passed, site);
    function_.reasons.resize(graph_.ops.size(), Reason::kPretest);
    function_.reasons[pretest] = reason;
    return true;
  }

  Function& function_;
  Graph& graph_;
  const Cfg& cfg_;
  int loop_;
  Preheader& preheader_;
  Pretests pretests_;
  std::optional<CountedLoop> counted_;
  std::set<BlockId> chosen_by_data_;
};

}  // namespace

void HoistGuards(Graph& graph) {
  const std::vector<bool> unsheltered(graph.blocks.size());
  Function function{graph, Cfg(graph), {}, {}, unsheltered, unsheltered};
  function.home = DefiningBlocks(graph, function.cfg);
  function.origins = TokenOrigins(graph, function.cfg);
  for (const Op& op : graph.ops) function.reasons.push_back(op.exit.reason);
  for (int loop = static_cast<int>(function.cfg.loops.size()) - 1; loop >= 0; --loop) {
    if (auto preheader = Preheader::Of(graph, function.cfg, function.home, loop)) {
      LoopHoister(function, loop, *preheader).Run();
    }
  }
}

}  // namespace seamjit::ir
