#include "exec/codegen/lanes/lane_plan.h"

#include <algorithm>
#include <set>
#include <utility>

#include "exec/codegen/lanes/lane_columns.h"
#include "exec/codegen/lanes/lane_costs.h"
#include "exec/codegen/llvm_syntax.h"
#include "exec/codegen/value_ops.h"
#include "exec/settings.h"
#include "ir/loops/held_cells.h"
#include "ir/skipped_passes.h"

namespace seamjit::exec {
namespace {

using ir::Opcode;
using ir::Type;
using ir::ValueId;

constexpr ValueId kMaxLaneOps = 600;
constexpr size_t kMaxLaneHazards = 48;
// The best of n values changes about log(n) times, and each change wastes a block.
constexpr int kPassesToSettleBest = 48;

bool IsAccess(const ir::Op& op) {
  return op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore;
}

// An inner loop counts as a call.
bool LoadsOrCalls(const ir::Op& op) {
  return op.code == Opcode::kLoopEntry || op.code == Opcode::kArrayLoad ||
         op.code == Opcode::kCallMath;
}

class LanePlanner {
 public:
  explicit LanePlanner(LanePlan& plan) : plan_(plan), loop_(plan.loop), shapes_(plan.shapes) {}

  bool Run() {
    for (ValueId param = 0; param < loop_.param_count(); ++param) {
      shapes_.push_back(ShapeOfParam(param));
    }
    shapes_.resize(loop_.size());
    for (ValueId param = 0; param < loop_.param_count(); ++param) {
      if (shapes_[param].form != LaneShape::kLinear && !Spread(param)) return false;
    }
    FindOtherShapes();
    for (ValueId id = 0; id < loop_.size(); ++id) {
      const ir::InnerLoop* inner = loop_.InnerOf(id);
      if (loop_[id].code != Opcode::kArrayStore || inner == nullptr) continue;
      if (!inner->is_lockstep) return false;
      plan_.interchanges = true;
    }
    // Accesses are then made in order, and a serial value would ask for them out of turn.
    if (plan_.interchanges &&
        std::ranges::count(shapes_, LaneShape::kSerial, &LaneShape::form) != 0)
      return false;
    return IsCounted() && ChecksCanComeFirst() && FindHazards();
  }

  // Whether the passes change nothing but counters, and what they check depends on only one.
  [[nodiscard]] bool IsIdle() const {
    for (ValueId param = 0; param < loop_.param_count(); ++param) {
      if (shapes_[param].form != LaneShape::kLinear) return false;
      if (param == loop_.counter) continue;
      const std::vector<bool> depends = Dependents(param);
      for (ValueId id = 0; id < loop_.size(); ++id) {
        if (depends[id] && (ir::HasEffect(loop_[id], ir::kExits) || LoadsOrCalls(loop_[id])))
          return false;
      }
    }
    return true;
  }

 private:
  // An inner loop's parameter keeps the shape that it starts with, until that proves wrong.
  void FindOtherShapes() {
    const std::vector<LaneShape> known = shapes_;
    std::set<ValueId> varying;
    for (bool changed = true; std::exchange(changed, false);) {
      for (ValueId id = loop_.param_count(); id < loop_.size(); ++id) {
        if (known[id].form != LaneShape::kVarying) continue;
        const ir::Op& op = loop_[id];
        if (op.code != Opcode::kParam) {
          shapes_[id] = ShapeOf(op);
          continue;
        }
        const LaneShape first = shapes_[op.operands[0]];
        const bool is_linear = first.form == LaneShape::kLinear && !varying.contains(id);
        shapes_[id] = is_linear ? LaneShape{LaneShape::kLinear, first.step} : LaneShape{};
      }
      for (const ir::InnerLoop& inner : loop_.inner) {
        for (size_t i = 0; i < inner.params.size(); ++i) {
          const LaneShape& param = shapes_[inner.params[i]];
          const LaneShape& next = shapes_[inner.next[i]];
          if (param.form != next.form || param.step != next.step)
            changed |= varying.insert(inner.params[i]).second;
        }
      }
    }
  }

  // By value: whether it depends on `param`, in this pass or also through serial parameters.
  [[nodiscard]] std::vector<bool> Dependents(ValueId param, bool across_passes = false) const {
    std::vector<bool> depends(loop_.size());
    depends[param] = true;
    for (bool grew = true; std::exchange(grew, false);) {
      for (ValueId id = 0; id < loop_.size(); ++id) {
        for (const ValueId operand : loop_[id].operands)
          depends[id] = depends[id] || depends[operand];
      }
      for (ValueId other = 0; across_passes && other < loop_.param_count(); ++other) {
        if (IsSerial(other) && !depends[other] && depends[loop_.next[other]]) {
          depends[other] = grew = true;
        }
      }
    }
    return depends;
  }

  // By value: whether the next value of `param` depends on it, in any number of passes.
  [[nodiscard]] std::vector<bool> Sources(ValueId param) const {
    std::vector<bool> feeds(loop_.size());
    for (std::vector<ValueId> work = {loop_.next[param]}; !work.empty();) {
      const ValueId id = work.back();
      work.pop_back();
      if (feeds[id]) continue;
      feeds[id] = true;
      if (id < loop_.param_count() && IsSerial(id)) work.push_back(loop_.next[id]);
      work.insert(work.end(), loop_[id].operands.begin(), loop_[id].operands.end());
    }
    return feeds;
  }

  [[nodiscard]] bool IsSerial(ValueId id) const { return shapes_[id].form == LaneShape::kSerial; }

  // Whether only the parameter's own next value sees what depends on it.
  [[nodiscard]] bool IsUnobserved(ValueId param, const std::vector<bool>& depends) const {
    for (ValueId other = 0; other < loop_.param_count(); ++other) {
      if (depends[loop_.next[other]] != (other == param)) return false;
    }
    return true;
  }

  [[nodiscard]] bool IsSum(ValueId param, const std::vector<bool>& depends) const {
    if (loop_[param].type != Type::kI64) return false;
    std::set<bool> checked;  // A term that has no check could hide an overflow from one that has.
    for (ValueId id = loop_.param_count(); id < loop_.size(); ++id) {
      if (!depends[id]) continue;
      const auto has = [&](size_t operand) -> bool { return depends[loop_[id].operands[operand]]; };
      const Opcode code = WrappingForm(loop_[id].code);
      if (!(code == Opcode::kIntAdd && has(0) != has(1)) && !(code == Opcode::kIntSub && !has(1)) &&
          !(code == Opcode::kSelect && has(1) && has(2))) {
        return false;
      }
      if (code != Opcode::kSelect) checked.insert(ir::HasEffect(loop_[id], ir::kExits));
    }
    return checked.size() == 1;
  }

  // `x < param ? x : param`, or `param < x ? x : param`.
  [[nodiscard]] bool IsExtreme(ValueId param, const std::vector<bool>& depends) const {
    const std::vector<bool> live = loop_.Live();
    const ir::Op& choice = loop_[loop_.next[param]];
    if (choice.code != Opcode::kSelect || choice.operands[2] != param ||
        choice.type == Type::kBool) {
      return false;
    }
    for (ValueId id = loop_.param_count(); id < loop_.size(); ++id) {
      if (depends[id] && live[id] && id != loop_.next[param] && id != choice.operands[0])
        return false;
    }
    const ir::Op& test = loop_[choice.operands[0]];
    const ValueId rival = choice.operands[1];
    return (test.code == Opcode::kFloatLt || test.code == Opcode::kIntLt) && !depends[rival] &&
           std::ranges::is_permutation(test.operands, std::vector{param, rival});
  }

  // Whether `value` is a choice between the parameter and values that owe nothing to it.
  [[nodiscard]] bool KeepsOrReplaces(ValueId value, const std::vector<bool>& depends,
                                     int depth = 6) const {
    const ir::Op& op = loop_[value];
    return value < loop_.param_count() || !depends[value] ||
           (op.code == Opcode::kSelect && depth > 0 &&
            KeepsOrReplaces(op.operands[1], depends, depth - 1) &&
            KeepsOrReplaces(op.operands[2], depends, depth - 1));
  }

  // A condition under which `value`, such a choice, is what the parameter holds.
  ValueId Keeps(ValueId value, ValueId param, const std::vector<bool>& depends) {
    if (value == param) return loop_.always;
    if (loop_[value].type == Type::kI64 || loop_[value].type == Type::kBool) {
      return loop_.Add(Opcode::kIntEq, Type::kBool, {value, param});
    }
    if (!depends[value]) return loop_.Constant(Type::kBool, 0);
    const std::vector<ValueId> choice = loop_[value].operands;
    const ValueId yes = Keeps(choice[1], param, depends);
    return loop_.Select(choice[0], yes, Keeps(choice[2], param, depends));
  }

  LaneShape ShapeOfParam(ValueId param) {
    const ValueId next = loop_.next[param];
    if (next == param) return {LaneShape::kLinear, 0, true};
    const Opcode code = WrappingForm(loop_[next].code);
    if ((code == Opcode::kIntAdd || code == Opcode::kIntSub) && loop_[next].type == Type::kI64 &&
        loop_[next].operands[0] == param) {
      const auto step = loop_.body.IntegerOf(loop_[next].operands[1]);
      if (step && IsSmall(*step)) {
        return {LaneShape::kLinear, code == Opcode::kIntAdd ? *step : -*step, true};
      }
    }
    const std::vector<bool> depends = Dependents(param);
    if (IsUnobserved(param, depends)) {
      if (IsSum(param, depends)) return {LaneShape::kSum};
      if (IsExtreme(param, depends)) return {LaneShape::kExtreme};
    }
    // A union's tag, or the best so far, seldom changes. The scalar loop runs the passes that do.
    const bool is_tag = code == Opcode::kConst && loop_[next].type == Type::kI64;
    if (is_tag || (depends[next] && KeepsOrReplaces(next, depends))) {
      if (ir::IsFloat(loop_[param].type) && !settings.always_vectorises)
        plan_.least_passes = kPassesToSettleBest;
      loop_.Require(Keeps(next, param, depends), loop_.always);
      loop_.next[param] = param;
      return {LaneShape::kLinear, 0, true};
    }
    return {LaneShape::kSerial};
  }

  // Gives the parameter's form to the values on its way round the loop.
  bool Spread(ValueId param) {
    const Type type = loop_[param].type;
    if (type == Type::kObject || type == Type::kI128) return false;
    const std::vector<bool> depends = Dependents(param, IsSerial(param));
    const std::vector<bool> feeds = Sources(param);
    for (ValueId id = loop_.param_count(); id < loop_.size(); ++id) {
      if (!depends[id] || (IsSerial(param) && !feeds[id])) continue;
      if (LoadsOrCalls(loop_[id])) return false;
      shapes_[id] = shapes_[param];
    }
    return true;
  }

  static bool IsSmall(int64_t step) { return step >= -kMaxLaneStep && step <= kMaxLaneStep; }

  [[nodiscard]] std::optional<int64_t> StepOf(const ir::Op& op) const {
    if (op.operands.size() < 2 || op.type == Type::kBool) return std::nullopt;
    const int64_t left = shapes_[op.operands[0]].step;
    const int64_t right = shapes_[op.operands[1]].step;
    const Opcode code = WrappingForm(op.code);
    if (code == Opcode::kIntAdd || code == Opcode::kPtrAdd) return left + right;
    if (code == Opcode::kIntSub) return left - right;
    const auto factor = loop_.body.IntegerOf(op.operands[left == 0 ? 0 : 1]);
    if (code == Opcode::kIntMul && factor && IsSmall(*factor)) return (left + right) * *factor;
    return std::nullopt;
  }

  [[nodiscard]] LaneShape ShapeOf(const ir::Op& op) const {
    // A checked op's mask does not bear on its value.
    const size_t count = WrappingForm(op.code) != op.code ? 2 : op.operands.size();
    bool is_uniform = true;
    bool is_early = !LoadsOrCalls(op);
    for (size_t i = 0; i < count; ++i) {
      const LaneShape& operand = shapes_[op.operands[i]];
      if (operand.form != LaneShape::kLinear) return {};
      is_uniform &= operand.step == 0;
      is_early &= operand.is_early;
    }
    if (op.code == Opcode::kCallMath) return {};
    const std::optional<int64_t> step = is_uniform ? 0 : StepOf(op);
    return step && IsSmall(*step) ? LaneShape{LaneShape::kLinear, *step, is_early} : LaneShape{};
  }

  [[nodiscard]] bool IsCounted() const {
    return loop_.counter < loop_.param_count() && shapes_[loop_.counter].step == 1 &&
           shapes_[loop_.bound].IsUniform() && loop_[loop_.bound].operands.empty();
  }

  // A load or a call waits for the checks before it, which therefore must not need it.
  [[nodiscard]] bool ChecksCanComeFirst() const {
    for (ValueId param = 0; param < loop_.param_count(); ++param) {
      if (!IsSerial(param)) continue;
      const std::vector<bool> depends = Dependents(param);
      const std::vector<bool> feeds = Sources(param);
      bool is_checked = false;
      for (ValueId id = 0; id < loop_.size(); ++id) {
        const ir::Op& op = loop_[id];
        if (is_checked && feeds[id] && LoadsOrCalls(op)) return false;
        is_checked |= depends[id] && ir::HasEffect(op, ir::kExits) && !CanWait(loop_, id);
      }
    }
    return true;
  }

  bool KeepLanesApart(ValueId first, ValueId second) {
    if (const std::optional<RowAddress> row = RowAddressOf(plan_, second)) {
      plan_.rows[first] = plan_.rows[second] = *row;
      return RowAddressOf(plan_, first) == row;
    }
    for (const ValueId access : {first, second}) {
      std::optional<ColumnAddress> address = ColumnAddressOf(plan_, access);
      if (!address) return false;
      plan_.columns[access] = *std::move(address);
    }
    plan_.hazards.push_back({first, second});
    return shapes_[loop_[first].operands[0]].step == shapes_[loop_[second].operands[0]].step;
  }

  bool FindHazards() {
    for (ValueId second = 0; second < loop_.size(); ++second) {
      const ir::Op& store = loop_[second];
      if (store.code != Opcode::kArrayStore) continue;
      if (plan_.interchanges && !KeepLanesApart(second, second)) return false;
      for (ValueId first = 0; first < loop_.size(); ++first) {
        const ir::Op& other = loop_[first];
        if (!IsAccess(other) || (other.code == Opcode::kArrayStore && first >= second)) continue;
        if (!MayOverlap(other, store)) continue;
        if (plan_.interchanges) {
          if (!KeepLanesApart(first, second)) return false;
          continue;
        }
        const LaneShape& address = shapes_[store.operands[0]];
        if (!address.is_early || !shapes_[other.operands[0]].is_early) return false;
        if (other.operands[0] == store.operands[0] && (address.step == 0 || first > second)) {
          return false;
        }
        plan_.hazards.push_back({first, second});
      }
    }
    return plan_.hazards.size() <= kMaxLaneHazards;
  }

  LanePlan& plan_;
  ir::FlatLoop& loop_;
  std::vector<LaneShape>& shapes_;
};

// Whether no pass can change what a sifting loop has already looked at.
bool LeavesLoadsAlone(const ir::Graph& graph, const ir::Cfg& cfg, int loop,
                      const ir::FlatLoop& flat) {
  const ir::BlockId after_last_pass = graph.Terminator(cfg.loops[loop].header).arms[1].target;
  for (const ir::BlockId block : cfg.loops[loop].blocks) {
    if (cfg.Dominates(after_last_pass, block)) continue;
    for (const ValueId id : graph.blocks[block].ops) {
      const ir::Op& op = graph.ops[id];
      if (op.code != Opcode::kArrayStore &&
          ir::HasEffect(op, ir::Writes(ir::kArrays) | ir::kFinalises) && op.code != Opcode::kKeep)
        return false;
      if (op.code == Opcode::kArrayStore &&
          std::ranges::any_of(flat.body.ops, [&](const ir::Op& load) {
            return IsAccess(load) && MayOverlap(load, op);
          }))
        return false;
    }
  }
  return true;
}

bool ReadsInLanes(const ir::Graph& graph, const ir::Op& op) {
  return op.code != Opcode::kArrayStore && HasLaneForm(graph, op);
}

enum class LaneMode : uint8_t { kWhole, kWithoutInnerStores, kSifting };

std::optional<LanePlan> TryToPlan(const ir::Graph& graph, const ir::Cfg& cfg,
                                  const std::vector<ir::BlockId>& home, int loop, LaneMode mode) {
  const bool sifts = mode == LaneMode::kSifting;
  std::optional<ir::FlatLoop> flat = ir::Flatten(
      graph, cfg, home, loop, sifts ? ReadsInLanes : HasLaneForm, mode == LaneMode::kWhole);
  if (!flat || flat->size() > kMaxLaneOps) return std::nullopt;
  LanePlan plan{.loop = std::move(*flat), .sifts = sifts};
  LanePlanner planner(plan);
  if (!planner.Run()) return std::nullopt;
  if (sifts && !(plan.loop.detours > 0 && plan.loop.inner.empty() && planner.IsIdle() &&
                 LeavesLoadsAlone(graph, cfg, loop, plan.loop)))
    return std::nullopt;
  // Loops in tests are short.
  const int in_tests = plan.interchanges ? 4 : 2;
  plan.lanes = settings.always_vectorises ? in_tests : BestLaneCount(plan);
  plan.tail_lanes = settings.always_vectorises ? in_tests - 2 : TailLaneCount(plan);
  return plan.lanes > 1 ? std::optional(std::move(plan)) : std::nullopt;
}

// Failing that, the paths on which an inner loop stores may be rare enough to leave out.
std::optional<LanePlan> PlanWhole(const ir::Graph& graph, const ir::Cfg& cfg,
                                  const std::vector<ir::BlockId>& home, int loop) {
  std::optional<LanePlan> plan = TryToPlan(graph, cfg, home, loop, LaneMode::kWhole);
  if (plan || std::ranges::count(cfg.loops, loop, &ir::Loop::parent) == 0) return plan;
  return TryToPlan(graph, cfg, home, loop, LaneMode::kWithoutInnerStores);
}

std::string DescribeLanes(const LanePlan& plan) {
  std::string text = Concat("this loop is vectorised, ", plan.lanes, " passes at a time");
  if (plan.interchanges) {
    text +=
        ": it is cut into strips, and interchanged with its inner loop, where its passes keep to "
        "their own elements";
    if (!plan.rows.empty()) text += " and the rows that it reads crowd the cache";
  } else if (!plan.loop.inner.empty()) {
    text += ": they are unrolled and jammed into one run of its inner loop";
  }
  return text;
}

}  // namespace

bool LanePlan::IsDense(const ir::Op& access) const {
  return shapes[access.operands[0]].step * 8 == InMemory(access.text).bits;
}

bool CanWait(const ir::FlatLoop& loop, ValueId id) {
  return loop[id].code == Opcode::kGuard && loop[id].exit.reason == ir::Reason::kNotFinite &&
         loop.InnerOf(id) == nullptr;
}

Opcode WrappingForm(Opcode code) {
  switch (code) {
    case Opcode::kIntAddChecked:
    case Opcode::kIntAddExact:
      return Opcode::kIntAdd;
    case Opcode::kIntSubChecked:
    case Opcode::kIntSubExact:
      return Opcode::kIntSub;
    case Opcode::kIntMulChecked:
    case Opcode::kIntMulExact:
      return Opcode::kIntMul;
    default:
      return code;
  }
}

std::optional<LanePlan> PlanLanes(const ir::Graph& graph, const ir::Cfg& cfg,
                                  const std::vector<ir::BlockId>& home, int loop) {
  if (settings.checks_until_exit >= 0 || ir::IsSkipped(ir::kVectorise)) return std::nullopt;
  std::optional<LanePlan> plan = PlanWhole(graph, cfg, home, loop);
  for (int inner = loop + 1; plan && inner < std::ssize(cfg.loops); ++inner) {
    if (plan->interchanges || settings.always_vectorises) break;
    if (!cfg.Contains(loop, cfg.loops[inner].header)) continue;
    const std::optional<LanePlan> rival = PlanWhole(graph, cfg, home, inner);
    if (rival && !OutdoesInnerPlan(*plan, *rival)) return std::nullopt;
  }
  return plan ? plan : TryToPlan(graph, cfg, home, loop, LaneMode::kSifting);
}

void RemarkOnLanes(ir::Graph& graph) {
  const ir::Cfg cfg(graph);
  const std::vector<ir::BlockId> home = ir::DefiningBlocks(graph, cfg);
  for (int loop = 0; loop < std::ssize(cfg.loops); ++loop) {
    if (const std::optional<LanePlan> plan = PlanLanes(graph, cfg, home, loop)) {
      graph.remarks.push_back(
          {graph.Terminator(cfg.loops[loop].header).span, DescribeLanes(*plan)});
    }
  }
}

}  // namespace seamjit::exec
