#include "ir/passes/thread_loops.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <string>
#include <utility>

#include "ir/loops/preheader.h"
#include "ir/threading/independence.h"
#include "ir/threading/worker_graph.h"

namespace seamjit::ir {
namespace {

// Each costs a copy of the graph.
constexpr size_t kMostThreadedLoops = 16;
// With less in a pass, an innermost loop waits for memory, and saving what it overwrites costs more
// than a second thread gains.
constexpr int64_t kLeastInnermostCost = 32;
constexpr int64_t kLibraryCallCost = 30;
constexpr double kGuessedTrips = 16;

std::string Promise(const ThreadedLoop& plan) {
  return std::string(
             "threads share a long run of this loop, if its passes write separate stretches of "
             "memory") +
         (plan.scratches.empty() ? "" : " and read from a scratch array only what they wrote");
}

class LoopThreader {
 public:
  explicit LoopThreader(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        home_(DefiningBlocks(graph, cfg_)),
        counted_(cfg_.loops.size()),
        nest_{graph, cfg_, home_, counted_} {}

  void Run() {
    const int count = static_cast<int>(cfg_.loops.size());
    for (int loop = 0; loop < count; ++loop) {
      const std::optional<Preheader> ahead = Preheader::Of(graph_, cfg_, home_, loop);
      if (!ahead) continue;
      std::optional<CountedLoop> found = FindCountedLoop(graph_, cfg_, home_, loop, ahead->entry());
      if (found && found->tests[0].block == cfg_.loops[loop].header) counted_[loop] = found;
    }
    std::vector<bool> is_covered(count);
    std::vector<std::pair<int, std::shared_ptr<ThreadedLoop>>> chosen;
    for (int loop = 0; loop < count && chosen.size() < kMostThreadedLoops; ++loop) {
      const int parent = cfg_.loops[loop].parent;
      is_covered[loop] = parent != kNone && is_covered[parent];
      if (is_covered[loop]) continue;
      if (std::shared_ptr<ThreadedLoop> plan = Plan(loop)) {
        // That an array is scratch is only a guess, so inner loops keep their chance.
        is_covered[loop] = plan->scratches.empty();
        chosen.emplace_back(loop, std::move(plan));
      }
    }
    for (auto& [loop, plan] : chosen) Offer(loop, std::move(plan));
  }

 private:
  [[nodiscard]] BlockId BlockAhead(int loop) const {
    return cfg_.dominator[cfg_.loops[loop].header];
  }

  [[nodiscard]] int64_t OwnCost(int loop) const {
    int64_t cost = 0;
    for (const BlockId block : cfg_.loops[loop].blocks) {
      if (cfg_.loop_of[block] != loop) continue;
      for (const ValueId id : graph_.blocks[block].ops) {
        const Op& op = graph_.ops[id];
        cost += op.code == Opcode::kCallMath || HasEffect(op, kCallsRuntime) ? kLibraryCallCost : 1;
      }
    }
    return cost;
  }

  // The whole cost of one pass, if no inner loop's length is unknown.
  [[nodiscard]] std::optional<double> FixedCost(int loop) const {
    auto cost = static_cast<double>(OwnCost(loop));
    for (int inner = loop + 1; inner < std::ssize(cfg_.loops); ++inner) {
      if (cfg_.loops[inner].parent != loop) continue;
      const std::optional<int64_t> trips = FixedTrips(inner);
      const std::optional<double> each = FixedCost(inner);
      if (!trips || !each) return std::nullopt;
      cost += static_cast<double>(*trips) * *each;
    }
    return cost;
  }

  [[nodiscard]] std::optional<int64_t> FixedTrips(int loop) const {
    const std::optional<CountedLoop>& counted = counted_[loop];
    return counted ? ConstantTrips(graph_, counted->tests) : std::nullopt;
  }

  [[nodiscard]] bool IsTooSmall(int loop) const {
    const std::optional<double> cost = FixedCost(loop);
    const std::optional<int64_t> trips = FixedTrips(loop);
    return cost && (*cost < kLeastInnermostCost ||
                    (trips && static_cast<double>(*trips) * *cost < kLeastThreadedWork));
  }

  std::shared_ptr<ThreadedLoop> Plan(int loop) {
    auto plan = std::make_shared<ThreadedLoop>();
    plan->ignores_cost = graph_.threading == Threading::kAlways;
    std::vector<ValueId> sums;
    std::string_view obstacle = FindDependence(nest_, loop, *plan, sums);
    if (obstacle.empty() && !plan->ignores_cost && IsTooSmall(loop))
      obstacle = "it does too little work";
    const BlockId header = cfg_.loops[loop].header;
    graph_.remarks.push_back({graph_.Terminator(header).span,
                              obstacle.empty()
                                  ? Promise(*plan)
                                  : "this loop stays on one thread: " + std::string(obstacle)});
    if (!obstacle.empty()) return nullptr;
    plan->own_cost = OwnCost(loop);
    OutlineWorker(nest_, loop, graph_.Terminator(BlockAhead(loop)).arms[0], sums, *plan);
    return plan;
  }

  ValueId Emit(Opcode code, Type type, std::vector<ValueId> operands, int64_t number = 0) {
    return graph_.Append(
        block_, {.code = code, .type = type, .operands = std::move(operands), .number = number});
  }

  ValueId Real(double number) {
    return Emit(Opcode::kConst, Type::kF64, {}, std::bit_cast<int64_t>(number));
  }

  // Not positive for an empty loop, unless its ends are so far apart that this wraps.
  ValueId TripsOf(const CountedTest& test) {
    return Emit(Opcode::kIntSub, Type::kI64, {test.bound, test.first});
  }

  ValueId Trips(const CountedLoop& counted) {
    const ValueId zero = Emit(Opcode::kConst, Type::kI64, {});
    ValueId fewest = kNone;
    for (const CountedTest& test : counted.tests) {
      const ValueId runs = Emit(Opcode::kIntLt, Type::kBool, {test.first, test.bound});
      const ValueId trips = Emit(Opcode::kSelect, Type::kI64, {runs, TripsOf(test), zero});
      fewest = fewest == kNone
                   ? trips
                   : Emit(Opcode::kSelect, Type::kI64,
                          {Emit(Opcode::kIntLt, Type::kBool, {trips, fewest}), trips, fewest});
    }
    return fewest;
  }

  // The work of a pass of `loop`, from what is known ahead of `outer`. The runtime soon counts it.
  ValueId PassCost(int loop, int outer, ValueId outer_trips) {
    ValueId cost = Real(static_cast<double>(OwnCost(loop)));
    for (int inner = loop + 1; inner < std::ssize(cfg_.loops); ++inner) {
      if (cfg_.loops[inner].parent != loop) continue;
      const ValueId trips = EstimatedTrips(inner, outer, outer_trips);
      const ValueId total =
          Emit(Opcode::kFloatMul, Type::kF64, {trips, PassCost(inner, outer, outer_trips)});
      cost = Emit(Opcode::kFloatAdd, Type::kF64, {cost, total});
    }
    return cost;
  }

  ValueId EstimatedTrips(int inner, int outer, ValueId outer_trips) {
    const std::optional<CountedLoop>& counted = counted_[inner];
    if (!counted) return Real(kGuessedTrips);
    const CountedTest& test = counted->tests[0];
    if (!cfg_.Contains(outer, home_[test.bound]) && !cfg_.Contains(outer, home_[test.first]))
      return Emit(Opcode::kIntToFloat, Type::kF64, {TripsOf(test)});
    if (ComesFromMemory(test.bound, outer)) return Real(kGuessedTrips);
    // Most likely a triangle.
    return Emit(Opcode::kFloatMul, Type::kF64, {outer_trips, Real(0.5)});
  }

  [[nodiscard]] bool ComesFromMemory(ValueId value, int outer, int depth = 5) const {
    if (depth == 0 || !cfg_.Contains(outer, home_[value])) return false;
    const Op& op = graph_.ops[value];
    return op.code == Opcode::kArrayLoad || std::ranges::any_of(op.operands, [&](ValueId operand) {
             return ComesFromMemory(operand, outer, depth - 1);
           });
  }

  // What a header's first `argument` has become. An object is the same one, or null.
  ValueId Resumed(ValueId argument, int64_t word) {
    const Type type = graph_.ops[argument].type;
    if (type != Type::kObject) return Emit(Opcode::kWord, type, {}, word);
    const ValueId is_kept = Emit(Opcode::kWord, Type::kBool, {}, word);
    return Emit(Opcode::kSelect, type, {is_kept, argument, Emit(Opcode::kConst, type, {})});
  }

  void Offer(int loop, std::shared_ptr<ThreadedLoop> plan) {
    const std::optional<CountedLoop>& counted = counted_[loop];
    if (!counted) return;
    block_ = BlockAhead(loop);
    std::vector<ValueId>& ahead = graph_.blocks[block_].ops;
    const ValueId marker = ahead.end()[-2];
    const ValueId jump = ahead.back();
    ahead.resize(ahead.size() - 2);
    const std::vector<ValueId> arguments = graph_.ops[jump].arms[0].arguments;
    const BlockId share = graph_.AddBlock();
    const BlockId rest = graph_.AddBlock();

    const ValueId trips = Trips(*counted);
    const ValueId passes = Emit(Opcode::kIntToFloat, Type::kF64, {trips});
    const ValueId work =
        Emit(Opcode::kFloatMul, Type::kF64, {passes, PassCost(loop, loop, passes)});
    // A hoisted bound may be poison, which the conversion turns into some integer.
    const ValueId most = Real(0x1p60);
    const ValueId is_less = Emit(Opcode::kFloatLt, Type::kBool, {work, most});
    const ValueId estimate = Emit(Opcode::kFloatToInt, Type::kI64,
                                  {Emit(Opcode::kSelect, Type::kF64, {is_less, work, most})});
    const ValueId least =
        Emit(Opcode::kConst, Type::kI64, {}, plan->ignores_cost ? 1 : kLeastThreadedWork);
    const ValueId pays = Emit(Opcode::kIntLe, Type::kBool, {least, estimate});
    graph_.Append(
        block_,
        {.code = Opcode::kSwitch, .operands = {pays}, .arms = {{share}, {rest, arguments}}});

    block_ = share;
    int64_t frees_gil = 0;
    for (const ValueId id : graph_.blocks[cfg_.loops[loop].header].ops) {
      if (graph_.ops[id].code != Opcode::kSafepoint) continue;
      plan->site = graph_.ops[id].exit.site;
      frees_gil = graph_.ops[id].number;
    }
    std::vector<ValueId> operands = {
        Emit(Opcode::kConst, Type::kI64, {}, std::ssize(graph_.threaded_loops)), trips, estimate};
    operands.insert(operands.end(), plan->inputs.begin(), plan->inputs.end());
    const ValueId goes_on = Emit(Opcode::kThreads, Type::kBool, std::move(operands), frees_gil);
    Exit exit = graph_.ops[marker].exit;
    exit.reason = Reason::kChanged;
    graph_.Append(share, {.code = Opcode::kGuard, .operands = {goes_on}, .exit = exit});
    Edge resume{rest};
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Type type = graph_.ops[arguments[i]].type;
      resume.arguments.push_back(Resumed(arguments[i], static_cast<int64_t>(i)));
      const ValueId param = graph_.AddParam(rest, type);
      graph_.ops[jump].arms[0].arguments[i] = param;
    }
    graph_.Append(share, {.code = Opcode::kJump, .arms = {resume}});
    graph_.ops[marker].exit.may_hoist = false;
    graph_.blocks[rest].ops = {marker, jump};
    graph_.threaded_loops.push_back(std::move(plan));
  }

  Graph& graph_;
  const Cfg cfg_;
  std::vector<BlockId> home_;
  std::vector<std::optional<CountedLoop>> counted_;
  LoopNest nest_;
  BlockId block_ = kNone;  // The one being added to.
};

}  // namespace

void ThreadLoops(Graph& graph) {
  if (graph.threading == Threading::kWherePays || graph.threading == Threading::kAlways)
    LoopThreader(graph).Run();
}

}  // namespace seamjit::ir
