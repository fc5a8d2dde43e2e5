#include "ir/threading/worker_graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/threading/private_arrays.h"

namespace seamjit::ir {
namespace {

// The copy keeps every id, so an invariant just becomes an input under its old name.
class WorkerOutliner {
 public:
  WorkerOutliner(const LoopNest& nest, int loop, ThreadedLoop& plan)
      : nest_(nest), loop_(loop), shape_(nest.cfg.loops[loop]), plan_(plan), worker_(plan.worker) {}

  void Run(const Edge& entry, const std::vector<ValueId>& sums) {
    worker_ = nest_.graph;
    worker_.threading = Threading::kWorker;
    worker_.threaded_loops.clear();
    for (Snapshot& snapshot : worker_.snapshots) snapshot.values.clear();
    for (BlockId block = 0; block < std::ssize(worker_.blocks); ++block) {
      if (!nest_.cfg.Contains(loop_, block)) worker_.blocks[block] = {};
    }
    plan_.inputs = entry.arguments;
    exit_ = {.snapshot = 0};
    const BlockId failed = worker_.AddBlock();
    worker_.Append(failed, {.code = Opcode::kExit, .exit = exit_});
    for (const BlockId block : shape_.blocks) Detach(block, failed);
    for (const ValueId sum : sums) BoundSum(sum);
    for (const Footprint& footprint : plan_.footprints) {
      InputNumber(footprint.owner);
      PassFactors(footprint.address);
      for (const Polynomial& range : footprint.ranges) PassFactors(range);
    }
    for (const ThreadedLoop::Scratch& scratch : plan_.scratches) InputNumber(scratch.owner);
    UsePrivateArrays(nest_, loop_, Enclose(entry), plan_);
  }

 private:
  ValueId AtStart(Opcode code, Type type, std::vector<ValueId> operands, int64_t number = 0) {
    return worker_.Append(
        0, {.code = code, .type = type, .operands = std::move(operands), .number = number});
  }

  int64_t InputNumber(ValueId value) {
    if (std::ranges::count(plan_.inputs, value) == 0) plan_.inputs.push_back(value);
    return plan_.InputNumber(value);
  }

  void PassFactors(const Polynomial& polynomial) {
    for (const auto& [term, coefficient] : polynomial) {
      for (const ValueId factor : term.factors) InputNumber(factor);
    }
  }

  void Import(ValueId value) {
    if (nest_.cfg.Contains(loop_, nest_.home[value]) || !imported_.insert(value).second) return;
    if (Op& op = worker_.ops[value]; op.code != Opcode::kConst) {
      op = {.code = Opcode::kInput, .type = op.type, .number = InputNumber(value)};
    }
    worker_.blocks[0].ops.push_back(value);
  }

  void Detach(BlockId block, BlockId failed) {
    std::vector<ValueId>& ops = worker_.blocks[block].ops;
    std::erase_if(ops, [&](ValueId id) {
      const Opcode code = worker_.ops[id].code;
      return code == Opcode::kKeep || (code == Opcode::kSafepoint && block == shape_.header);
    });
    for (const ValueId id : ops) {
      Op& op = worker_.ops[id];
      if (op.code == Opcode::kSafepoint) op.number = 0;
      plan_.can_fail |= HasEffect(op, kExits) && op.code != Opcode::kLoopEntry;
      for (Edge& arm : op.arms) {
        if (nest_.cfg.Contains(loop_, arm.target)) continue;
        arm = {failed};
        plan_.can_fail |= block != shape_.header;
      }
      worker_.ForEachUse(op, [&](ValueId value) { Import(value); });
    }
  }

  // A sum that starts at 0 overflows elsewhere than the whole one does.
  void BoundSum(ValueId sum) {
    const Opcode code = worker_.ops[sum].code;
    if (code == Opcode::kIntAddExact) worker_.ops[sum].code = Opcode::kIntAdd;
    if (code == Opcode::kIntSubExact) worker_.ops[sum].code = Opcode::kIntSub;
    if (!HasEffect(worker_.ops[sum], kExits)) return;
    plan_.checks_sums = true;
    // A sum that wraps cannot land within the limit, having started there.
    worker_.ops[sum].code = code == Opcode::kIntAddChecked ? Opcode::kIntAdd : Opcode::kIntSub;
    worker_.ops[sum].exit = {};
    const ValueId limit = AtStart(Opcode::kConst, Type::kI64, {}, kLargestPartialSum);
    const ValueId width = AtStart(Opcode::kConst, Type::kI64, {}, 2 * kLargestPartialSum);
    const ValueId raised =
        worker_.Add({.code = Opcode::kIntAdd, .type = Type::kI64, .operands = {sum, limit}});
    const ValueId fits =
        worker_.Add({.code = Opcode::kUintLt, .type = Type::kBool, .operands = {raised, width}});
    const ValueId guard = worker_.Add({.code = Opcode::kGuard, .operands = {fits}, .exit = exit_});
    std::vector<ValueId>& ops = worker_.blocks[nest_.home[sum]].ops;
    ops.insert(std::ranges::find(ops, sum) + 1, {raised, fits, guard});
  }

  // Enters the loop at the share's first pass, and returns at its end. Gives each pass's stamp.
  ValueId Enclose(const Edge& entry) {
    const ValueId first = AtStart(Opcode::kWord, Type::kI64, {}, ThreadedLoop::kBegin);
    const ValueId end = AtStart(Opcode::kWord, Type::kI64, {}, ThreadedLoop::kEnd);
    const std::vector<ValueId> params = worker_.blocks[shape_.header].params;
    const ValueId branch = worker_.blocks[shape_.header].ops.back();
    const ValueId counter = worker_.ops[worker_.ops[branch].operands[0]].operands[0];
    Edge start = entry;
    ValueId bound = kNone;
    ValueId origin = kNone;
    for (size_t i = 0; i < params.size(); ++i) {
      ValueId& argument = start.arguments[i];
      Import(argument);
      if (params[i] == counter) {
        bound = AtStart(Opcode::kIntAddExact, Type::kI64, {argument, end});
        origin = AtStart(Opcode::kIntSub, Type::kI64,
                         {argument, AtStart(Opcode::kConst, Type::kI64, {}, 1)});
      }
      if (plan_.carried[i].role == ThreadedLoop::Role::kCounter) {
        argument = AtStart(Opcode::kIntAddExact, Type::kI64, {argument, first});
      } else if (plan_.carried[i].role == ThreadedLoop::Role::kSum) {
        argument = AtStart(Opcode::kConst, Type::kI64, {});
      }
    }
    worker_.Append(0, {.code = Opcode::kLoopEntry, .exit = exit_});
    worker_.Append(0, {.code = Opcode::kJump, .arms = {start}});

    const BlockId done = worker_.AddBlock();
    worker_.Append(done, {.code = Opcode::kReturn, .operands = params});
    const ValueId more =
        worker_.Add({.code = Opcode::kIntLt, .type = Type::kBool, .operands = {counter, bound}});
    std::vector<ValueId>& ops = worker_.blocks[shape_.header].ops;
    const ValueId stamp =
        worker_.Add({.code = Opcode::kIntSub, .type = Type::kI64, .operands = {counter, origin}});
    ops.insert(ops.end() - 1, {stamp, more});
    worker_.ops[branch].operands = {more};
    worker_.ops[branch].arms[1] = {done};
    return stamp;
  }

  const LoopNest& nest_;
  int loop_;
  const Loop& shape_;
  ThreadedLoop& plan_;
  Graph& worker_;
  Exit exit_;
  std::set<ValueId> imported_;
};

}  // namespace

void OutlineWorker(const LoopNest& nest, int loop, const Edge& entry,
                   const std::vector<ValueId>& sums, ThreadedLoop& plan) {
  WorkerOutliner(nest, loop, plan).Run(entry, sums);
}

}  // namespace seamjit::ir
