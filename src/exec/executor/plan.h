// A generic graph laid out for running: values get registers, and each is released at its last use.
#pragma once

#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/liveness.h"
#include "ir/graph.h"

namespace seamjit::exec {

using Register = int32_t;  // The locals come first, under their own numbers.

struct Step {
  ir::Opcode code = ir::Opcode::kConst;
  ir::ValueId op = ir::kNone;
  Register result = ir::kNone;
  std::vector<Register> operands;
  std::vector<Register> releases;   // After the op. The result is among them if nothing uses it.
  std::vector<int64_t> cases = {};  // Of a `case`.
  // Of a `+` whose result goes straight to a local. CPython grows a str there in place.
  Register adds_into = ir::kNone;
};

struct Arm {
  struct Move {
    Register from, to;
  };
  ir::BlockId target = ir::kNone;
  std::vector<Move> moves;
  std::vector<Register> releases;  // Temporaries that only the other arms need.
};

struct PlannedBlock {
  std::vector<Step> steps;
  std::vector<Arm> arms;
  int loop = ir::kNone;  // The loop that this block is the header of.
};

// A place between two steps.
struct Position {
  ir::BlockId block = 0;
  size_t index = 0;
};

class Plan {
 public:
  explicit Plan(const ir::Graph& graph);

  [[nodiscard]] const Step& StepAt(Position at) const { return blocks[at.block].steps[at.index]; }
  // By register: whether its value may still be read.
  [[nodiscard]] const std::vector<bool>& LiveAt(Position at) const;

  const ir::Graph& graph;
  const ir::Cfg cfg;
  const Register local_count;
  Register register_count;
  size_t max_operands = 0;
  std::vector<Register> register_of;  // By value.
  std::vector<PlannedBlock> blocks;

 private:
  void AssignRegisters();
  void PlanBlock(ir::BlockId block);

  const ir::Liveness liveness_;
  mutable std::vector<std::vector<std::vector<bool>>> live_registers_;  // By block, then step.
};

}  // namespace seamjit::exec
