#include "exec/executor/plan.h"

#include <algorithm>
#include <set>

#include "ir/cases.h"

namespace seamjit::exec {

namespace {

std::set<ir::ValueId> ValuesOut(const ir::Liveness& liveness, ir::BlockId block) {
  const std::vector<ir::ValueId>& values = liveness.ValuesOut(block);
  return {values.begin(), values.end()};
}

}  // namespace

Plan::Plan(const ir::Graph& graph)
    : graph(graph),
      cfg(graph),
      local_count(static_cast<Register>(graph.locals.size())),
      register_count(local_count),
      register_of(graph.ops.size(), ir::kNone),
      blocks(graph.blocks.size()),
      liveness_(graph, cfg),
      live_registers_(graph.blocks.size()) {
  AssignRegisters();
  for (const ir::BlockId block : cfg.order) PlanBlock(block);
  for (size_t loop = 0; loop < cfg.loops.size(); ++loop) {
    blocks[cfg.loops[loop].header].loop = static_cast<int>(loop);
  }
}

// A value that stays within its block borrows a register from a pool, which keeps frames small.
void Plan::AssignRegisters() {
  std::vector<Register> pool;
  for (const ir::BlockId block : cfg.order) {
    const std::vector<ir::ValueId>& ops = graph.blocks[block].ops;
    for (const ir::ValueId param : graph.blocks[block].params) {
      register_of[param] = register_count++;
    }
    std::vector<Register> free = pool;
    std::vector<bool> pooled(graph.ops.size());
    const auto use = [&](ir::ValueId value) {
      if (register_of[value] != ir::kNone || liveness_.Out(block)[value]) return;
      if (free.empty()) {
        pool.push_back(register_count);
        free.push_back(register_count++);
      }
      register_of[value] = free.back();
      free.pop_back();
      pooled[value] = true;
    };
    for (auto id = ops.rbegin(); id != ops.rend(); ++id) {
      const ir::Op& op = graph.ops[*id];
      if (op.type != ir::Type::kVoid) use(*id);
      if (op.type != ir::Type::kVoid && !pooled[*id]) register_of[*id] = register_count++;
      for (const ir::ValueId operand : op.operands) use(operand);
      for (const ir::Edge& arm : op.arms) std::ranges::for_each(arm.arguments, use);
      if (pooled[*id]) free.push_back(register_of[*id]);
    }
  }
}

void Plan::PlanBlock(ir::BlockId block) {
  const std::vector<ir::ValueId>& ops = graph.blocks[block].ops;
  PlannedBlock& planned = blocks[block];
  planned.steps.resize(ops.size());
  ir::LiveSet live = liveness_.Out(block);
  for (size_t index = ops.size(); index-- > 0;) {
    const ir::Op& op = graph.ops[ops[index]];
    Step& step = planned.steps[index];
    step = {op.code, ops[index], register_of[ops[index]], {}, {}};
    if (op.code == ir::Opcode::kCase) step.cases = ir::CasesOf(op);
    for (const ir::ValueId operand : op.operands) {
      const Register held = register_of[operand];
      step.operands.push_back(held);
      if (!live[operand] && std::ranges::count(step.releases, held) == 0) {
        step.releases.push_back(held);
      }
    }
    if (step.result != ir::kNone && !live[step.op]) step.releases.push_back(step.result);
    if ((op.code == ir::Opcode::kPyBinary || op.code == ir::Opcode::kPyInPlace) && op.text == "+") {
      const ir::Op& next = graph.ops[ops[index + 1]];
      if (next.code == ir::Opcode::kLocalStore && next.operands[0] == step.op &&
          !live[op.operands[0]])
        step.adds_into = static_cast<Register>(next.number);
    }
    max_operands = std::max(max_operands, step.operands.size());
    liveness_.StepBack(block, step.op, live);
  }
  std::set<ir::ValueId> before_branch = ValuesOut(liveness_, block);
  graph.ForEachUse(graph.Terminator(block), [&](ir::ValueId used) { before_branch.insert(used); });
  for (const ir::Edge& edge : graph.Terminator(block).arms) {
    Arm arm{edge.target, {}, {}};
    const ir::LiveSet& needed = liveness_.In(edge.target);
    for (size_t i = 0; i < edge.arguments.size(); ++i) {
      const ir::ValueId param = graph.blocks[edge.target].params[i];
      if (needed[param]) arm.moves.push_back({register_of[edge.arguments[i]], register_of[param]});
    }
    for (const ir::ValueId value : before_branch) {
      if (!needed[value]) arm.releases.push_back(register_of[value]);
    }
    planned.arms.push_back(std::move(arm));
  }
}

// One walk serves the whole block, which may be thousands of lines long.
const std::vector<bool>& Plan::LiveAt(Position at) const {
  std::vector<std::vector<bool>>& by_step = live_registers_[at.block];
  if (!by_step.empty()) return by_step[at.index];
  const std::vector<ir::ValueId>& ops = graph.blocks[at.block].ops;
  const auto value_count = static_cast<ir::ValueId>(graph.ops.size());
  ir::LiveSet live = liveness_.Out(at.block);
  std::set<ir::ValueId> values = ValuesOut(liveness_, at.block);
  std::vector<bool> locals(live.begin() + value_count, live.end());
  locals.resize(register_count);
  by_step.resize(ops.size());
  for (size_t index = ops.size(); index-- > 0;) {
    liveness_.StepBack(at.block, ops[index], live);
    values.erase(ops[index]);
    const ir::Op& op = graph.ops[ops[index]];
    graph.ForEachUse(op, [&](ir::ValueId used) { values.insert(used); });
    if (ir::ReadsLocal(op) || op.code == ir::Opcode::kLocalStore) {
      locals[op.number] = live[value_count + op.number];
    }
    std::vector<bool>& registers = by_step[index] = locals;
    for (const ir::ValueId value : values) registers[register_of[value]] = true;
  }
  return by_step[at.index];
}

}  // namespace seamjit::exec
