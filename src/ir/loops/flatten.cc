// Makes the FlatLoop of a loop.
#include "ir/loops/flat_loop.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "ir/loops/counted_loop.h"
#include "ir/loops/edge_tests.h"
#include "ir/loops/held_cells.h"

namespace seamjit::ir {
namespace {

constexpr size_t kMaxFlatBlocks = 64;
constexpr size_t kMaxStencilBlocks = 160;  // Most of these are its edges, which are left out.
constexpr int kDeepestInnerLoop = 3;

class Flattener {
 public:
  Flattener(const Graph& graph, const Cfg& cfg, const std::vector<BlockId>& home, int loop)
      : graph_(graph), cfg_(cfg), home_(home), loop_(loop), header_(cfg.loops[loop].header) {}

  std::optional<FlatLoop> Run(bool (*allowed)(const Graph&, const Op&), bool inner_loops_store) {
    is_nest_ = std::ranges::count(cfg_.loops, loop_, &Loop::parent) != 0;
    edge_arms_ = FindEdgeTests(graph_, cfg_, home_, loop_);
    flat_.skips_edges = !edge_arms_.empty();
    if (!flat_.skips_edges && cfg_.loops[loop_].blocks.size() > kMaxFlatBlocks) return std::nullopt;
    FindUsualBlocks(allowed, inner_loops_store);
    const Op& test = graph_.Terminator(header_);
    if (!usual_.contains(header_) || test.code != Opcode::kSwitch || !IsUsual(header_, 0) ||
        IsUsual(header_, 1) || graph_.ops[test.operands[0]].code != Opcode::kIntLt) {
      return std::nullopt;
    }
    for (const ValueId param : graph_.blocks[header_].params) {
      copies_[param] = flat_.Add(Opcode::kParam, graph_.ops[param].type, {});
    }
    flat_.next.resize(copies_.size());
    flat_.always = flat_.Constant(Type::kBool, 1);
    CopyBlock(header_, flat_.always);
    if (!CopyBody(loop_)) return std::nullopt;
    if (!arrivals_.contains(header_) || (is_nest_ && flat_.inner.empty())) return std::nullopt;
    for (size_t i = 0; i < flat_.next.size(); ++i) flat_.next[i] = Merged(header_, i);
    flat_.counter = Copy(graph_.ops[test.operands[0]].operands[0]);
    flat_.bound = Copy(graph_.ops[test.operands[0]].operands[1]);
    return std::move(flat_);
  }

 private:
  struct Arrival {
    ValueId mask;
    const Edge* edge;
  };
  // An element that the inner loop being copied holds in a register.
  struct Cell {
    HeldCell found;
    ValueId value = kNone;
    bool is_checked_last = false;
  };
  // Where the mask of one arm of a branch comes from.
  struct Fork {
    ValueId mask;
    BlockId block;
  };

  [[nodiscard]] bool IsBackEdge(BlockId from, BlockId target) const {
    return cfg_.position[target] <= cfg_.position[from];
  }

  [[nodiscard]] bool IsUsual(BlockId from, size_t arm) const {
    const Op& branch = graph_.Terminator(from);
    const BlockId target = branch.arms[arm].target;
    if (const auto edge = edge_arms_.find(from);
        edge != edge_arms_.end() && edge->second == arm && IsUsual(from, 1 - arm))
      return false;
    if (IsBackEdge(from, target)) return cfg_.Contains(loop_, target);
    if (!usual_.contains(target)) return false;
    // The call behind a quick formula is not rare enough for a whole vector to do without it.
    // Nor is the load that only an inner loop's first pass makes.
    return branch.code != Opcode::kSwitch || std::cmp_not_equal(branch.number, arm + 1) ||
           std::ranges::any_of(graph_.blocks[target].ops, [&](ValueId id) {
             const Opcode code = graph_.ops[id].code;
             return code == Opcode::kCallMath ||
                    (code == Opcode::kArrayLoad && cfg_.loop_of[from] != loop_);
           });
  }

  void FindUsualBlocks(bool (*allowed)(const Graph&, const Op&), bool inner_loops_store) {
    for (const BlockId block : cfg_.loops[loop_].blocks | std::views::reverse) {
      const Op& branch = graph_.Terminator(block);
      if (branch.code != Opcode::kJump && branch.code != Opcode::kSwitch) continue;
      const bool suits = std::ranges::all_of(graph_.blocks[block].ops, [&](ValueId id) {
        const Op& op = graph_.ops[id];
        if (op.code == Opcode::kSafepoint) return is_nest_;
        if (op.code == Opcode::kArrayStore && cfg_.loop_of[block] != loop_ && !inner_loops_store)
          return false;
        return &op == &branch || op.code == Opcode::kKeep || allowed(graph_, op);
      });
      if (suits && (IsUsual(block, 0) || IsUsual(block, branch.arms.size() - 1))) {
        usual_.insert(block);
      }
    }
  }

  // Its dominator, or the header of an inner loop that it follows and that holds the dominator.
  [[nodiscard]] BlockId Ancestor(BlockId block) const {
    const BlockId above = cfg_.dominator[block];
    return cfg_.Contains(cfg_.loop_of[above], block) ? above
                                                     : cfg_.loops[cfg_.loop_of[above]].header;
  }

  // Whether every usual path from its ancestor goes through `block`.
  [[nodiscard]] bool IsUnavoidable(BlockId block) const {
    const int own = cfg_.loop_of[block];
    const int level = cfg_.IsHeader(block) ? cfg_.loops[own].parent : own;
    std::set<BlockId> reached = {Ancestor(block)};
    for (const BlockId from : cfg_.loops[loop_].blocks) {
      if (from == block || !reached.contains(from)) continue;
      const Op& branch = graph_.Terminator(from);
      for (size_t arm = 0; arm < branch.arms.size(); ++arm) {
        if (!IsUsual(from, arm)) continue;
        const BlockId target = branch.arms[arm].target;
        if (target == cfg_.loops[level].header || !cfg_.Contains(level, target)) return false;
        reached.insert(target);
      }
    }
    return true;
  }

  ValueId Copy(ValueId id) {
    if (const auto found = copies_.find(id); found != copies_.end()) return found->second;
    const Op& op = graph_.ops[id];
    return copies_[id] =
               op.code == Opcode::kConst
                   ? flat_.Constant(op.type, op.number)
                   : flat_.body.Add({.code = Opcode::kInput, .type = op.type, .number = id});
  }

  ValueId Merged(BlockId block, size_t param) {
    ValueId value = kNone;
    for (const Arrival& arrival : arrivals_.at(block)) {
      const ValueId argument = Copy(arrival.edge->arguments[param]);
      value = value == kNone ? argument : flat_.Select(arrival.mask, argument, value);
    }
    return value;
  }

  ValueId MaskOf(BlockId block) {
    if (block == header_) return flat_.always;
    return IsUnavoidable(block) ? masks_.at(Ancestor(block)) : AnyArrival(block);
  }

  ValueId AnyArrival(BlockId block) {
    ValueId mask = kNone;
    for (const Arrival& arrival : arrivals_.at(block)) {
      mask = mask == kNone ? arrival.mask
                           : flat_.Add(Opcode::kIntOr, Type::kBool, {mask, arrival.mask});
    }
    return mask;
  }

  // Defines the block's parameters, and gives its mask.
  ValueId Enter(BlockId id) {
    const std::vector<ValueId>& params = graph_.blocks[id].params;
    for (size_t i = 0; id != header_ && i < params.size(); ++i) copies_[params[i]] = Merged(id, i);
    return MaskOf(id);
  }

  // Its one test, if it makes as many passes in every pass of the outer loop.
  [[nodiscard]] std::optional<CountedTest> LockstepTest(int loop) const {
    const BlockId header = cfg_.loops[loop].header;
    std::vector<const Edge*> entries;
    for (const BlockId from : cfg_.predecessors[header]) {
      for (const Edge& arm : graph_.Terminator(from).arms) {
        if (arm.target == header && !cfg_.Contains(loop, from)) entries.push_back(&arm);
      }
    }
    const auto counted = entries.size() == 1
                             ? FindCountedLoop(graph_, cfg_, home_, loop, *entries[0])
                             : std::nullopt;
    if (!counted || counted->has_other_ways_out || counted->tests.size() != 1) return std::nullopt;
    const CountedTest& test = counted->tests[0];
    const bool is_plain = std::ranges::all_of(graph_.blocks[header].ops, [&](ValueId id) {
      const Op& op = graph_.ops[id];
      return IsPure(op) || op.code == Opcode::kSafepoint || op.code == Opcode::kSwitch;
    });
    if (!is_plain || test.block != header || cfg_.Contains(loop_, home_[test.first]) ||
        cfg_.Contains(loop_, home_[test.bound]))
      return std::nullopt;
    return test;
  }

  ValueId AddInnerParam(InnerLoop& inner, ValueId first) {
    inner.next.push_back(kNone);
    return inner.params.emplace_back(
        flat_.Add(Opcode::kParam, flat_[first].type, {first, inner.entry}));
  }

  // A pass of the outer loop that has left the inner one holds on to its edge and its values.
  void KeepResults(InnerLoop& inner, int loop) {
    std::set<ValueId> results;
    const auto use = [&](ValueId value) {
      if (cfg_.Contains(loop, home_[value]) && copies_.contains(value)) results.insert(value);
    };
    for (auto& [target, arrivals] : arrivals_) {
      for (Arrival& arrival : arrivals) {
        if (arrival.mask <= inner.entry || cfg_.Contains(loop, target)) continue;
        const ValueId left = AddInnerParam(inner, flat_.Constant(Type::kBool, 0));
        inner.next.back() =
            flat_.Add(Opcode::kIntOr, Type::kBool, {left, std::exchange(arrival.mask, left)});
        std::ranges::for_each(arrival.edge->arguments, use);
      }
    }
    for (const BlockId block : cfg_.loops[loop_].blocks) {
      if (cfg_.Contains(loop, block) || !usual_.contains(block)) continue;
      for (const ValueId id : graph_.blocks[block].ops) {
        std::ranges::for_each(graph_.ops[id].operands, use);
        for (const Edge& arm : graph_.ops[id].arms) std::ranges::for_each(arm.arguments, use);
      }
    }
    for (const ValueId value : results) {
      const ValueId kept = AddInnerParam(inner, flat_.Constant(graph_.ops[value].type, 0));
      inner.next.back() = flat_.Select(inner.again, std::exchange(copies_[value], kept), kept);
    }
  }

  // Copies what follows the loop's header.
  bool CopyBody(int loop) {
    return std::ranges::all_of(cfg_.loops[loop].blocks, [&](BlockId block) {
      if (block == cfg_.loops[loop].header || !arrivals_.contains(block)) return true;
      const int own = cfg_.loop_of[block];
      if (own == loop) CopyBlock(block, Enter(block));
      if (!cfg_.IsHeader(block) || cfg_.loops[own].parent != loop) return true;
      return loop == loop_ ? CopyInnerNest(own) : CopyInnerLoop(own, Enter(block));
    });
  }

  // What an earlier store of this pass left at an address that `mask` reaches, or kNone.
  [[nodiscard]] ValueId LastStored(const Op& access, ValueId address, ValueId mask) const {
    for (ValueId id = flat_.size() - 1; id >= 0; --id) {
      const Op& store = flat_[id];
      if (store.code != Opcode::kArrayStore || !MayOverlap(store, access)) continue;
      const bool is_sure = flat_.InnerOf(id) == nullptr &&
                           (!flat_.IsMasked(store) || Implies(mask, store.operands[2]));
      const bool is_same = store.operands[0] == address && store.text == access.text &&
                           StoresExactly(flat_[store.operands[1]].type, store);
      return is_sure && is_same ? store.operands[1] : kNone;
    }
    return kNone;
  }

  void HoldCell(const HeldCell& found, const std::vector<CountedTest>& tests, ValueId mask) {
    const Op& store = graph_.ops[found.store];
    const ValueId address = Copy(store.operands[0]);
    ValueId value = LastStored(store, address, mask);
    if (value == kNone) {
      if (!found.is_used_at_once) return;
      for (const CountedTest& test : tests) {
        flat_.Require(flat_.Add(Opcode::kIntLt, Type::kBool, {Copy(test.first), Copy(test.bound)}),
                      mask);
      }
      value = flat_.body.Add({.code = Opcode::kArrayLoad,
                              .type = graph_.ops[store.operands[2]].type,
                              .operands = {address, mask},
                              .number = store.number,
                              .text = store.text});
    }
    cells_[store.operands[0]] = {found, value};
  }

  void StoreInCell(Cell& cell, ValueId value, ValueId mask) {
    // A sum that has overflowed never recovers, so its check can wait for the loop's end.
    const Op& sum = flat_[value];
    const bool accumulates = (sum.code == Opcode::kFloatAdd || sum.code == Opcode::kFloatSub) &&
                             sum.operands[0] == cell.value && cell.found.store_count == 1;
    for (ValueId id = value; accumulates && id < flat_.size(); ++id) {
      const Op& guard = flat_[id];
      if (guard.code != Opcode::kGuard || guard.operands[1] != mask) continue;
      const Op& test = flat_[guard.operands[0]];
      if (test.code != Opcode::kFloatIsFinite || test.operands[0] != value) continue;
      flat_.body.ops[id] = flat_[flat_.always];
      cell.is_checked_last = true;
    }
    cell.value = mask == flat_.always ? value : flat_.Select(mask, value, cell.value);
  }

  // Copies a loop that is directly inside the flat one.
  bool CopyInnerNest(int loop) {
    std::vector<CountedTest> tests;
    size_t count = 0;
    for (int each = loop; each < std::ssize(cfg_.loops); ++each) {
      if (!cfg_.Contains(loop, cfg_.loops[each].header)) continue;
      if (cfg_.loops[each].depth - cfg_.loops[loop_].depth > kDeepestInnerLoop) return false;
      if (const std::optional<CountedTest> test = LockstepTest(each)) tests.push_back(*test);
      ++count;
    }
    const ValueId mask = Enter(cfg_.loops[loop].header);
    if (tests.size() != count) return count == 1 && CopyInnerLoop(loop, mask);

    for (const HeldCell& found : FindHeldCells(graph_, cfg_, home_, loop, usual_))
      HoldCell(found, tests, mask);
    if (!CopyInnerLoop(loop, mask)) return false;
    for (const auto& [address, cell] : std::exchange(cells_, {})) {
      if (cell.is_checked_last) {
        flat_.Require(flat_.Add(Opcode::kFloatIsFinite, Type::kBool, {cell.value}), mask,
                      Reason::kNotFinite);
      }
      const Op& store = graph_.ops[cell.found.store];
      flat_.body.Add({.code = store.code,
                      .operands = {Copy(address), cell.value, mask},
                      .number = store.number,
                      .text = store.text});
    }
    return true;
  }

  bool CopyInnerLoop(int loop, ValueId mask) {
    const BlockId header = cfg_.loops[loop].header;
    const std::vector<ValueId>& params = graph_.blocks[header].params;
    const std::optional<CountedTest> test = LockstepTest(loop);
    arrivals_.erase(header);
    InnerLoop inner = {.entry = flat_.Add(Opcode::kLoopEntry, Type::kVoid, {}),
                       .is_lockstep = test.has_value()};
    for (const ValueId param : params) copies_[param] = AddInnerParam(inner, copies_[param]);
    for (auto& [address, cell] : cells_) cell.value = AddInnerParam(inner, cell.value);
    if (!test) inner.again = AddInnerParam(inner, mask);
    const ValueId enclosing = std::exchange(open_entry_, inner.entry);
    lockstep_header_ = test ? header : kNone;
    CopyBlock(header, test ? mask : inner.again);
    if (!CopyBody(loop)) return false;
    open_entry_ = enclosing;
    if (!arrivals_.contains(header) || (test && !IsUsual(header, 1))) return false;
    for (size_t i = 0; i < params.size(); ++i) inner.next[i] = Merged(header, i);
    for (size_t i = params.size(); auto& [address, cell] : cells_) {
      inner.next[i] = std::exchange(cell.value, inner.params[i]);
      ++i;
    }
    if (test) {
      inner.again = Copy(graph_.Terminator(header).operands[0]);
      if (mask != flat_.always)
        inner.again = flat_.Add(Opcode::kIntAnd, Type::kBool, {mask, inner.again});
      inner.trips = ConstantTrips(graph_, {&*test, 1});
      inner.first = Copy(test->first);
      inner.bound = Copy(test->bound);
    } else {
      inner.next.back() = AnyArrival(header);
      KeepResults(inner, loop);
    }
    masks_[header] = mask;
    inner.end = flat_.size();
    std::set<ValueId> used(inner.next.begin(), inner.next.end());
    for (ValueId id = inner.entry; id < inner.end; ++id)
      used.insert(flat_[id].operands.begin(), flat_[id].operands.end());
    flat_.body.ops[inner.entry].operands.assign(used.begin(), used.lower_bound(inner.entry));
    flat_.inner.push_back(std::move(inner));
    return true;
  }

  void CopyBlock(BlockId id, ValueId mask) {
    const Block& block = graph_.blocks[id];
    masks_[id] = mask;
    const Op& fork = graph_.Terminator(id == header_ ? id : cfg_.dominator[id]);
    in_rare_arm_ =
        fork.code == Opcode::kSwitch && fork.number != 0 && fork.arms[fork.number - 1].target == id;

    flat_.shares.resize(flat_.size(), 1);
    for (size_t i = 0; i + 1 < block.ops.size(); ++i) CopyOp(block.ops[i], mask);
    flat_.shares.resize(flat_.size(), ShareOf(mask));
    const Op& branch = graph_.Terminator(id);
    const bool forks = branch.arms.size() == 2 && IsUsual(id, 0) && IsUsual(id, 1);
    const bool is_counted = id == header_ || id == lockstep_header_;
    flat_.branches += forks && branch.number == 0 && !is_counted ? 1 : 0;
    for (size_t arm = 0; arm < branch.arms.size(); ++arm) {
      if (!IsUsual(id, arm)) continue;
      ValueId taken = mask;
      if (branch.code == Opcode::kSwitch && !is_counted) {
        ValueId condition = Copy(branch.operands[0]);
        if (arm == 1) condition = flat_.Not(condition);
        if (!forks) {
          flat_.Require(condition, mask);
          flat_.detours += cfg_.Contains(loop_, branch.arms[1 - arm].target) ? 1 : 0;
        } else {
          taken = flat_.Add(Opcode::kIntAnd, Type::kBool, {mask, condition});
        }
      }
      if (taken != mask) forks_.try_emplace(taken, Fork{mask, id});
      arrivals_[branch.arms[arm].target].push_back({taken, &branch.arms[arm]});
    }
  }

  // A range that was under way when machine code took over has a step that is nearly always 1.
  [[nodiscard]] bool ScalesByRangeStep(ValueId id) const {
    const Op& op = graph_.ops[id];
    if (op.code != Opcode::kIntMulExact || home_[op.operands[0]] != header_ ||
        cfg_.Contains(loop_, home_[op.operands[1]]) || graph_.IntegerOf(op.operands[1])) {
      return false;
    }
    return std::ranges::any_of(graph_.blocks[home_[id]].ops, [&](ValueId user) {
      const Op& sum = graph_.ops[user];
      return sum.code == Opcode::kIntAddExact && sum.operands[1] == id;
    });
  }

  // Whether it is `index < 0 ? index + extent : index`.
  [[nodiscard]] bool WrapsIndex(const Op& select) const {
    if (select.code != Opcode::kSelect) return false;
    const Op& test = flat_[select.operands[0]];
    const Op& wrapped = flat_[select.operands[1]];
    return test.code == Opcode::kIntLt && test.operands[0] == select.operands[2] &&
           flat_.body.IntegerOf(test.operands[1]) == 0 && wrapped.code == Opcode::kIntAdd &&
           wrapped.operands[0] == select.operands[2] &&
           flat_[select.operands[2]].code != Opcode::kIntRem;
  }

  void CopyOp(ValueId id, ValueId mask) {
    const Op& op = graph_.ops[id];
    if (op.code == Opcode::kKeep || op.code == Opcode::kConst) return;
    Op copy = {.code = op.code, .type = op.type, .number = op.number, .text = op.text};
    copy.exit.reason = op.exit.reason;
    for (const ValueId operand : op.operands) {
      if (graph_.ops[operand].type != Type::kObject) copy.operands.push_back(Copy(operand));
    }
    const bool loads = op.code == Opcode::kArrayLoad;
    const auto cell =
        loads || op.code == Opcode::kArrayStore ? cells_.find(op.operands[0]) : cells_.end();
    const ValueId stored =
        loads && open_entry_ == kNone ? LastStored(op, copy.operands[0], mask) : kNone;
    if (cell != cells_.end()) {
      if (!loads) StoreInCell(cell->second, copy.operands[1], mask);
      copies_[id] = cell->second.value;
    } else if (stored != kNone && flat_[stored].type == op.type) {
      copies_[id] = stored;
    } else if (ScalesByRangeStep(id)) {
      const ValueId one = flat_.Constant(op.type, 1);
      flat_.assumed.push_back(flat_.Add(Opcode::kIntEq, Type::kBool, {copy.operands[1], one}));
      copies_[id] = copy.operands[0];
    } else if (WrapsIndex(copy)) {
      const ValueId zero = flat_.Constant(op.type, 0);
      flat_.Require(flat_.Add(Opcode::kIntLe, Type::kBool, {zero, copy.operands[2]}), mask);
      copies_[id] = copy.operands[2];
    } else if (HasEffect(op, kExits | kReadsAny | kWritesAny) || op.code == Opcode::kCallMath) {
      copy.operands.push_back(mask);
      if (op.code == Opcode::kCallMath) copy.number = in_rare_arm_ ? 1 : 0;
      while (op.code == Opcode::kArrayStore && AbsorbOtherArm(copy)) {
      }
      copies_[id] = flat_.body.Add(std::move(copy));
    } else {
      // Two arms often work out the same address.
      const auto [known, is_new] = computed_.try_emplace(
          {copy.code, copy.type, copy.number, copy.text, copy.operands}, flat_.size());
      if (is_new) flat_.body.Add(std::move(copy));
      copies_[id] = known->second;
    }
  }

  [[nodiscard]] double ShareOf(ValueId mask) const {
    double share = 1;
    for (; forks_.contains(mask); mask = forks_.at(mask).mask) share /= 2;
    return share;
  }

  [[nodiscard]] bool Implies(ValueId mask, ValueId wider) const {
    while (mask != wider && forks_.contains(mask)) mask = forks_.at(mask).mask;
    return mask == wider;
  }

  // If the other arm of a branch ended by storing to the same place, `store` does it for both.
  bool AbsorbOtherArm(Op& store) {
    const ValueId mask = store.operands[2];
    const auto fork = forks_.find(mask);
    for (ValueId id = flat_.size() - 1; id > open_entry_ && fork != forks_.end(); --id) {
      const Op other = flat_[id];
      if (!HasEffect(other, kReadsAny | kWritesAny)) continue;
      if (other.code == Opcode::kArrayLoad && Implies(other.operands[1], mask)) continue;
      const auto its_fork = forks_.find(other.operands.back());
      if (other.code != Opcode::kArrayStore || flat_.InnerOf(id) != nullptr ||
          its_fork == forks_.end() || its_fork == fork ||
          its_fork->second.block != fork->second.block || other.operands[0] != store.operands[0] ||
          other.text != store.text || other.number != store.number ||
          flat_[other.operands[1]].type != flat_[store.operands[1]].type) {
        return false;
      }
      flat_.body.ops[id] = flat_[flat_.always];
      store.operands[1] = flat_.Select(mask, store.operands[1], other.operands[1]);
      store.operands[2] = fork->second.mask;
      return true;
    }
    return false;
  }

  const Graph& graph_;
  const Cfg& cfg_;
  const std::vector<BlockId>& home_;
  int loop_;
  BlockId header_;
  FlatLoop flat_;
  std::set<BlockId> usual_;  // Those from which a usual path leads back to the header.
  std::map<ValueId, ValueId> copies_;
  std::map<std::tuple<Opcode, Type, int64_t, std::string, std::vector<ValueId>>, ValueId> computed_;
  std::map<BlockId, ValueId> masks_;
  std::map<ValueId, Fork> forks_;  // By mask.
  std::map<ValueId, Cell> cells_;  // By their addresses in the graph.
  ValueId open_entry_ = kNone;     // Of the inner loop being copied.
  std::map<BlockId, size_t> edge_arms_;
  bool in_rare_arm_ = false;
  bool is_nest_ = false;
  BlockId lockstep_header_ = kNone;
  std::map<BlockId, std::vector<Arrival>> arrivals_;
};

}  // namespace

std::optional<FlatLoop> Flatten(const Graph& graph, const Cfg& cfg,
                                const std::vector<BlockId>& home, int loop,
                                bool (*allowed)(const Graph&, const Op&), bool inner_loops_store) {
  if (cfg.loops[loop].blocks.size() > kMaxStencilBlocks) return std::nullopt;
  return Flattener(graph, cfg, home, loop).Run(allowed, inner_loops_store);
}

}  // namespace seamjit::ir
