// Appends ops to a generic graph, one block at a time.
#pragma once

#include <vector>

#include "ir/graph.h"

namespace seamjit::interp {

// Enter a block only after the first edge to it is made, if it is to have any. What goes into a
// block that nothing reaches is dropped.
class Builder {
 public:
  explicit Builder(ir::Graph& graph);

  // Fills in the op's type. Throws Unsupported once the graph is too large.
  ir::ValueId Emit(const ir::Span& span, ir::Op op);
  ir::ValueId Emit(const ir::Span& span, ir::Opcode code, std::vector<ir::ValueId> operands = {});

  ir::BlockId NewBlock();
  // A block with one parameter: a handler, or where the values of several arms meet.
  ir::BlockId NewBlockWithParam(const ir::Span& span);
  [[nodiscard]] ir::ValueId ParamOf(ir::BlockId block) const;
  // The current block must have ended. The new one takes the current handler.
  void Enter(ir::BlockId block);
  [[nodiscard]] bool IsReachable() const;

  void Jump(const ir::Span& span, ir::BlockId target, std::vector<ir::ValueId> arguments = {});
  void Switch(const ir::Span& span, ir::ValueId condition, ir::BlockId yes, ir::BlockId no);
  // Ends the block with an op that has no arms.
  void Leave(const ir::Span& span, ir::Opcode code, std::vector<ir::ValueId> operands = {});

  [[nodiscard]] ir::BlockId handler() const { return handler_; }
  // Sends the exceptions of later ops to `handler`, starting a new block if need be.
  void SetHandler(const ir::Span& span, ir::BlockId handler);

 private:
  void Terminate(const ir::Span& span, ir::Op op);

  ir::Graph& graph_;
  std::vector<bool> reached_;        // By block.
  ir::BlockId current_ = ir::kNone;  // None in unreachable code.
  ir::BlockId handler_ = ir::kNone;
};

}  // namespace seamjit::interp
