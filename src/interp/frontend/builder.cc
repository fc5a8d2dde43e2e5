#include "interp/frontend/builder.h"

#include <utility>

#include "interp/frontend.h"

namespace seamjit::interp {
namespace {

constexpr size_t kMaxOps = 50'000;

}  // namespace

Builder::Builder(ir::Graph& graph) : graph_(graph) {
  const ir::BlockId entry = NewBlock();
  reached_[entry] = true;
  Enter(entry);
}

ir::ValueId Builder::Emit(const ir::Span& span, ir::Op op) {
  if (graph_.ops.size() >= kMaxOps) throw Unsupported("it is too long");
  const std::vector<ir::Type> operand_types(op.operands.size(), ir::Type::kObject);
  op.type = ir::ResultType(op.code, operand_types, ir::Type::kObject);
  op.span = span;
  return IsReachable() ? graph_.Append(current_, std::move(op)) : graph_.Add(std::move(op));
}

ir::ValueId Builder::Emit(const ir::Span& span, ir::Opcode code,
                          std::vector<ir::ValueId> operands) {
  return Emit(span, {.code = code, .operands = std::move(operands)});
}

ir::BlockId Builder::NewBlock() {
  reached_.push_back(false);
  return graph_.AddBlock();
}

ir::BlockId Builder::NewBlockWithParam(const ir::Span& span) {
  const ir::BlockId block = NewBlock();
  const ir::ValueId param = graph_.AddParam(block, ir::Type::kObject);
  graph_.ops[param].span = span;
  return block;
}

ir::ValueId Builder::ParamOf(ir::BlockId block) const {
  return graph_.blocks[block].params.front();
}

void Builder::Enter(ir::BlockId block) {
  if (!reached_[block]) return;
  current_ = block;
  graph_.blocks[block].handler = handler_;
  if (handler_ != ir::kNone) reached_[handler_] = true;
}

bool Builder::IsReachable() const { return current_ != ir::kNone; }

void Builder::Jump(const ir::Span& span, ir::BlockId target, std::vector<ir::ValueId> arguments) {
  Terminate(span, {.code = ir::Opcode::kJump, .arms = {{target, std::move(arguments)}}});
}

void Builder::Switch(const ir::Span& span, ir::ValueId condition, ir::BlockId yes, ir::BlockId no) {
  Terminate(span, {.code = ir::Opcode::kSwitch, .operands = {condition}, .arms = {{yes}, {no}}});
}

void Builder::Leave(const ir::Span& span, ir::Opcode code, std::vector<ir::ValueId> operands) {
  Terminate(span, {.code = code, .operands = std::move(operands)});
}

void Builder::SetHandler(const ir::Span& span, ir::BlockId handler) {
  if (std::exchange(handler_, handler) == handler || !IsReachable()) return;
  const ir::BlockId next = NewBlock();
  Jump(span, next);
  Enter(next);
}

void Builder::Terminate(const ir::Span& span, ir::Op op) {
  if (!IsReachable()) return;
  for (const ir::Edge& arm : op.arms) reached_[arm.target] = true;
  Emit(span, std::move(op));
  current_ = ir::kNone;
}

}  // namespace seamjit::interp
