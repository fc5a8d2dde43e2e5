// Lowers the code of a comprehension or a generator into its consumer's graph, with variables and
// a frame of its own.
#include <algorithm>
#include <utility>

#include "interp/frontend/lowering.h"

namespace seamjit::interp {

Lowering::Scope Lowering::CurrentScope() const {
  return {code_,  source_,     variables_,         own_constants_,
          frame_, enclosures_, builder_.handler(), generator_end_};
}

void Lowering::SwitchTo(const Span& span, const Scope& scope) {
  builder_.SetHandler(span, scope.handler);
  out_.frame_of.resize(out_.graph.ops.size(), frame_);
  if (!code_.is(scope.code)) code_spans_.clear();
  code_ = scope.code;
  source_ = scope.source;
  variables_ = scope.variables;
  own_constants_ = scope.constants;
  frame_ = scope.frame;
  enclosures_ = scope.enclosures;
  generator_end_ = scope.generator_end;
}

// Every slot that `body` adds is emptied when it is left.
void Lowering::WithOwnSlots(const Span& span, const Action& body) {
  const std::vector<std::string>& locals = out_.graph.locals;
  const Action empty = [&, first = static_cast<int>(locals.size())] {
    for (int slot = first; slot < std::ssize(locals); ++slot) {
      Unbind(span, {locals[slot], Storage::kLocal, slot});
    }
  };
  if (builder_.handler() != ir::kNone) return WithCleanup(span, body, empty);
  enclosures_.push_back({.leave = empty});
  body();
  enclosures_.pop_back();
  empty();
}

Variable Lowering::NewSlot(const std::string& name) {
  out_.graph.locals.push_back(name);
  return {name, Storage::kLocal, static_cast<int>(out_.graph.locals.size()) - 1};
}

// Inlined code has added slots after the closure's, which a caller expects at the end.
void Lowering::MoveClosureSlotsLast() {
  std::vector<std::string>& locals = out_.graph.locals;
  const int64_t count = AsCode(code_)->co_nfreevars;
  const int64_t end = std::ssize(variables_.all());
  std::rotate(locals.begin() + end - count, locals.begin() + end, locals.end());
  for (ir::Op& op : out_.graph.ops) {
    const bool names_slot = op.code == Opcode::kLocalLoad || op.code == Opcode::kLocalPeek ||
                            op.code == Opcode::kLocalStore;
    if (!names_slot || op.number < end - count) continue;
    op.number += op.number < end ? std::ssize(locals) - end : -count;
  }
}

// Lowers `body` in `inner`, as if called at `span`. What it yields goes to `take`, which is lowered
// in the current scope.
void Lowering::Inline(const Span& span, Scope inner, const std::function<void(const Take&)>& body,
                      const Take& take) {
  WithOwnSlots(span, [&] {
    const Scope outer = CurrentScope();
    const bool is_called = inner.frame == kNewFrame;
    const bool is_generator = is_called && (AsCode(inner.code)->co_flags & CO_GENERATOR) != 0;
    inner.frame = is_called ? static_cast<int>(out_.frames.size()) : frame_;
    if (is_called) out_.frames.push_back({inner.code, span, frame_});
    inner.variables.Allot(out_.graph.locals);
    inner.enclosures.clear();
    inner.handler = is_generator ? builder_.NewBlockWithParam(span) : outer.handler;
    inner.generator_end = builder_.NewBlock();
    SwitchTo(span, inner);
    body([&](ValueId item) {
      const Scope suspended = CurrentScope();
      SwitchTo(span, outer);
      for (const Enclosure& loop : suspended.enclosures) {
        enclosures_.push_back({.iterator = loop.iterator});
      }
      take(item);
      SwitchTo(span, suspended);
    });
    builder_.Jump(span, inner.generator_end);
    SwitchTo(span, outer);
    if (is_generator) CatchStopIteration(span, inner.handler);
    builder_.Enter(inner.generator_end);
  });
}

void Lowering::CatchStopIteration(const Span& span, BlockId handler) {
  builder_.Enter(handler);
  int frames = 1;
  for (int frame = frame_; frame != ir::kNone; frame = out_.frames[frame].caller) ++frames;
  const ValueId exception = builder_.ParamOf(handler);
  CallIntrinsic(span, Intrinsic::kLeaveGenerator, {exception, Constant(span, py::int_(frames))});
  builder_.Leave(span, Opcode::kReraise, {exception});
}

ir::ValueId Lowering::CallIntrinsic(const Span& span, Intrinsic intrinsic,
                                    std::vector<ValueId> arguments) {
  arguments.insert(arguments.begin(), KnownObject(span, FunctionOf(intrinsic)));
  return builder_.Emit(span, Opcode::kPyCall, std::move(arguments));
}

}  // namespace seamjit::interp
