// Costs are in simple instructions, of which a CPU runs about three in a cycle.
#include "exec/codegen/lanes/lane_costs.h"

#include "exec/codegen/abi.h"
#include "exec/codegen/vector_library.h"

#include <algorithm>
#include <utility>

namespace seamjit::exec {
namespace {

using ir::Opcode;
using ir::Type;
using ir::ValueId;

constexpr double kLeastLaneGain = 1.25;
constexpr double kLeastSiftingGain = 1.8;  // Passes that have work pay twice.
constexpr double kFloatLatency = 9;
constexpr double kBranchCost = 4;  // With its share of wrong predictions.
constexpr double kPassCost = 2;
constexpr double kUsualTrips = 16;
constexpr double kStridedCost = 4;  // Of a scalar access that walks down a column.
constexpr int kJammedRegisters = 4;
constexpr int kMostLanes = 32;
// A vector goes on until its last lane has left an inner loop.
constexpr double kDivergenceCost = 1.5;
constexpr double kShortPass = 16;  // Up to this cost, two registers are filled at a time.

struct LaneCost {
  double scalar;
  double vector;         // For each register,
  double each_lane = 0;  // and for each lane.
};

std::optional<LaneCost> LaneCostOf(const ir::Op& op) {
  switch (WrappingForm(op.code)) {
    case Opcode::kConst:
    case Opcode::kInput:
    case Opcode::kParam:
    case Opcode::kPtrAdd:
      return LaneCost{0, 0};
    case Opcode::kIntAdd:
    case Opcode::kIntSub:
    case Opcode::kIntAnd:
    case Opcode::kIntOr:
    case Opcode::kIntXor:
    case Opcode::kIntShl:
    case Opcode::kUintShr:
    case Opcode::kIntEq:
    case Opcode::kIntNe:
    case Opcode::kIntLt:
    case Opcode::kIntLe:
    case Opcode::kIntResize:
    case Opcode::kUintResize:
    case Opcode::kFloatResize:
    case Opcode::kBitcast:
    case Opcode::kSelect:
    case Opcode::kGuard:
    case Opcode::kArrayLoad:
    case Opcode::kArrayStore:
      return LaneCost{1, 1};
    case Opcode::kFloatAdd:
    case Opcode::kFloatSub:
    case Opcode::kFloatMul:
    case Opcode::kFloatNeg:
    case Opcode::kFloatEq:
    case Opcode::kFloatNe:
    case Opcode::kFloatLt:
    case Opcode::kFloatLe:
      return LaneCost{1.5, 1.5};
    case Opcode::kIntShr:
    case Opcode::kUintLt:
    case Opcode::kUintLe:
      return LaneCost{1, 2.5};
    case Opcode::kFloatIsFinite:
      return LaneCost{2, 2};
    case Opcode::kIntMul:
    case Opcode::kIntToFloat:
    case Opcode::kUintToFloat:
    case Opcode::kFloatToInt:
      return LaneCost{2, 6};
    case Opcode::kFloatDiv:
      return LaneCost{13, 15};
    case Opcode::kFloatIntrinsic:
      return op.text == "sqrt" ? LaneCost{24, 26} : LaneCost{1.5, 1.5};
    case Opcode::kIntDiv:
    case Opcode::kIntRem:
    case Opcode::kUintDiv:
    case Opcode::kUintRem:
      return LaneCost{5, 0, 10};
    case Opcode::kCallMath:
      return LaneCost{40, 30, 50};
    default:
      return std::nullopt;
  }
}

// How often a pass of the loop runs the op.
double TripsAround(const ir::FlatLoop& loop, ValueId id) {
  double trips = 1;
  for (const ir::InnerLoop& inner : loop.inner) {
    if (inner.Holds(id))
      trips *= std::min(kUsualTrips, static_cast<double>(inner.trips.value_or(INT64_MAX)));
  }
  return trips;
}

// How many accesses of inner loops have adjacent lanes, and how many have scattered ones.
std::pair<int, int> CountInnerAccesses(const LanePlan& plan) {
  int dense = 0;
  int scattered = 0;
  for (ValueId id = 0; id < plan.loop.size(); ++id) {
    const ir::Op& op = plan.loop[id];
    if ((op.code != Opcode::kArrayLoad && op.code != Opcode::kArrayStore) ||
        plan.loop.InnerOf(id) == nullptr || plan.shapes[op.operands[0]].IsUniform())
      continue;
    ++(plan.IsDense(op) ? dense : scattered);
  }
  return {dense, scattered};
}

// LLVM itself vectorises a loop that has no way out, and knows more tricks.
bool DefeatsLlvm(const LanePlan& plan) {
  if (plan.interchanges) {
    const auto [dense, scattered] = CountInnerAccesses(plan);
    return dense > 0 && dense >= scattered;
  }
  for (const ir::InnerLoop& inner : plan.loop.inner) {
    bool checks_integers = false;
    for (ValueId id = inner.entry; id < inner.end; ++id)
      checks_integers |= plan.loop[id].code == Opcode::kIntMulChecked &&
                         plan.shapes[id].form == LaneShape::kVarying;
    if (!checks_integers &&
        std::ranges::none_of(inner.params,
                             [&](ValueId id) { return ir::IsFloat(plan.loop[id].type); }) &&
        inner.is_lockstep)
      return false;
  }
  for (ValueId id = 0; id < plan.loop.size(); ++id) {
    const ir::Op& op = plan.loop[id];
    if (ir::HasEffect(op, ir::kExits)) return true;
    if (id >= plan.loop.param_count() || !ir::IsFloat(op.type)) continue;
    const ir::Op& next = plan.loop[plan.loop.next[id]];
    if (next.code == Opcode::kParam || next.number != kInexact) return true;
  }
  return false;
}

int LanesOfVectorForm(const ir::Op& call) {
  const auto form = VectorFormOf(call.text);
  return form && form->scalar == call.text ? form->lanes : 0;
}

double GainOf(const LanePlan& plan, int lanes, double& scalar) {
  const ir::FlatLoop& loop = plan.loop;
  scalar = kPassCost + (kBranchCost * (loop.branches + (plan.sifts ? loop.detours : 0)));
  double vector = 2 * kPassCost;
  double latency = 0;
  int chains = 0;
  const std::vector<bool> live = loop.Live();
  for (ValueId id = 0; id < loop.size(); ++id) {
    if (!live[id] || (loop[id].code == Opcode::kIntAnd && loop[id].operands[0] == loop.always))
      continue;
    const ir::Op& op = loop[id];
    const LaneShape& shape = plan.shapes[id];
    LaneCost cost = LaneCostOf(op).value_or(LaneCost{});
    const ir::InnerLoop* inner = loop.InnerOf(id);
    const double trips = TripsAround(loop, id);
    if (shape.form == LaneShape::kLinear ||
        (op.code == Opcode::kGuard && plan.shapes[op.operands[0]].IsUniform()))
      continue;
    if (op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore) {
      const bool is_linear = plan.shapes[op.operands[0]].form == LaneShape::kLinear;
      if (plan.interchanges && inner != nullptr && plan.IsDense(op)) cost.scalar += kStridedCost;
      if (plan.interchanges && op.code == Opcode::kArrayStore) cost.vector += 3;  // The undo log.
      if (!plan.IsDense(op)) {
        cost.each_lane = (is_linear || plan.interchanges ? 1.5 : 3) + (loop.IsMasked(op) ? 3 : 0);
      } else if (loop.IsMasked(op) && !plan.shapes[op.operands.back()].IsUniform()) {
        // In an inner loop, the load waits for the previous pass to give its mask.
        cost.each_lane = op.code == Opcode::kArrayStore || inner != nullptr ? 2 : 0.5;
      }
    } else if (op.code == Opcode::kCallMath && LanesOfVectorForm(op) == lanes) {
      cost = {cost.scalar, cost.scalar};
    } else if (op.code == Opcode::kCallMath && loop.IsMasked(op)) {
      // Only the lanes that need it make the call.
      cost = op.number != 0 ? LaneCost{4, 3, 1} : LaneCost{48, 12, 16};
    } else if (ir::HasEffect(op, ir::kExits) && op.code != Opcode::kGuard) {
      cost = {cost.scalar + 1, cost.vector + 3};
    }
    scalar += cost.scalar * trips * (std::cmp_less(id, loop.shares.size()) ? loop.shares[id] : 1);
    if (shape.form == LaneShape::kSerial) {
      cost = {0, 0, cost.scalar + (op.code == Opcode::kSelect ? 3 : 1)};
      chains += op.code == Opcode::kParam ? 1 : 0;
      if (op.code != Opcode::kParam) latency += ir::IsFloat(op.type) ? kFloatLatency : 3;
    }
    const double waste = inner != nullptr && !inner->is_lockstep ? kDivergenceCost : 1;
    vector += (cost.vector + (cost.each_lane * lanes)) * trips * waste;
  }
  // Each pass of a long inner sum waits for the one before.
  double waiting = 0;
  for (const ir::InnerLoop& inner : loop.inner) {
    const bool sums = std::ranges::any_of(inner.next, [&](ValueId id) {
      return loop[id].code == Opcode::kFloatAdd || loop[id].code == Opcode::kFloatSub;
    });
    if (sums && inner.is_lockstep && !inner.trips)
      waiting += kFloatLatency * TripsAround(loop, inner.entry + 1);
  }
  latency /= std::max(chains, 1);
  return std::max({scalar, latency, waiting}) / std::max(vector / lanes, latency);
}

}  // namespace

bool HasLaneForm(const ir::Graph& graph, const ir::Op& op) {
  if (!LaneCostOf(op) || op.code == Opcode::kInput) return false;
  if (op.type == Type::kObject || op.type == Type::kI128) return false;
  const bool is_access = op.code == Opcode::kArrayLoad || op.code == Opcode::kArrayStore;
  for (const ValueId operand : op.operands) {
    const Type type = graph.ops[operand].type;
    if (type == Type::kI128 || (type == Type::kObject && !is_access)) return false;
    if (op.code == Opcode::kCallMath && !(ir::IsFloat(type) && ir::IsFloat(op.type))) return false;
  }
  if (is_access)
    return op.text != "ptr" &&
           (op.type != Type::kVoid || graph.ops[op.operands[2]].type != Type::kObject);
  // A division runs in lanes that do not reach it too.
  const bool divides = ir::EffectsOf(op.code) == ir::kGuarded && op.code != Opcode::kCallMath;
  return !divides || (op.type == Type::kI64 && graph.IntegerOf(op.operands[1]) > 0);
}

int BestLaneCount(const LanePlan& plan) {
  // LLVM unrolls a loop that is known to be short.
  const int64_t bound = plan.loop.body.IntegerOf(plan.loop.bound).value_or(INT64_MAX);
  if (!DefeatsLlvm(plan) || static_cast<double>(bound) < kUsualTrips) return 1;
  const int lanes = RegisterBytes() / 8;
  const auto has = [&](Type type) {
    return std::ranges::count(plan.loop.body.ops, type, &ir::Op::type) != 0;
  };
  double scalar = 0;
  if (GainOf(plan, lanes, scalar) < (plan.sifts ? kLeastSiftingGain : kLeastLaneGain)) return 1;

  double trips = kUsualTrips;
  for (const ir::InnerLoop& inner : plan.loop.inner)
    trips = std::max(trips, TripsAround(plan.loop, inner.entry + 1));
  // An inner loop's recurrence leaves room for a second register.
  const bool is_short = scalar <= (plan.loop.inner.empty() ? kShortPass : 4 * kShortPass * trips);
  const bool is_single = has(Type::kF32) && !has(Type::kF64);
  // More registers hide the latency of a sum, and use whole cache lines of each row.
  const auto [dense, scattered] = CountInnerAccesses(plan);
  if (dense > 0 && scattered == 0 && scalar <= 2 * kShortPass * trips &&
      std::ranges::all_of(plan.loop.inner, &ir::InnerLoop::is_lockstep)) {
    return std::min(kJammedRegisters * lanes * (is_single ? 2 : 1), kMostLanes);
  }
  const bool doubles = (is_short && lanes < 8) || is_single;
  return doubles ? 2 * lanes : lanes;
}

bool OutdoesInnerPlan(const LanePlan& outer, const LanePlan& inner) {
  const auto [dense, scattered] = CountInnerAccesses(outer);
  return dense > 0 && scattered == 0 &&
         std::ranges::all_of(outer.loop.inner, &ir::InnerLoop::is_lockstep) &&
         std::ranges::count(inner.shapes, LaneShape::kSerial, &LaneShape::form) != 0;
}

int TailLaneCount(const LanePlan& plan) {
  const bool is_wide =
      !plan.loop.inner.empty() && plan.lanes >= kJammedRegisters * (RegisterBytes() / 8);
  return is_wide ? plan.lanes / kJammedRegisters : 0;
}

}  // namespace seamjit::exec
