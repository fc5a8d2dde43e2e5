// Follows a generic graph's control flow with abstract values, block by block.
#pragma once

#include "exec/specialize/merge.h"
#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

class Walker {
 public:
  // Walks the innermost frame. Given a loop, leaves the region wherever that loop ends.
  explicit Walker(Tracer& tracer, int loop = kNone);

  // From the frame's position to its returns, which are merged, with the result as the only
  // operand. False if no path returns.
  bool Run();

 private:
  void EnterLoop(int loop);
  void RunSteps();
  // Starts the step: its operands move out of the registers that it is the last to use.
  void TakeOperands(const Step& step);
  void FinishStep(const Step& step, Ref result);
  bool RunLocal(const Step& step);
  void RunNext(const Step& step);
  void RunCase(const Step& step);
  void RunTerminator(const Step& step);
  void Dispatch(const Step& step);
  void Take(const Arm& arm);
  void RetireDeadLocals();

  Tracer& t_;
  const Plan& plan_;
  const int root_loop_;
  std::map<int, std::vector<Branch>> arrivals_;  // By the block's place in the graph's order.
  std::map<BlockId, LoopHeader> headers_;
  std::vector<Branch> returns_;
};

}  // namespace seamjit::exec::specialize
