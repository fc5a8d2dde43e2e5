// The checks of LaneValues, and the order in which a block makes them and its stores.
#include <algorithm>
#include <tuple>
#include <utility>

#include "exec/codegen/lanes/lane_values.h"
#include "exec/codegen/lanes/undo_log.h"

namespace seamjit::exec {

using ir::Opcode;
using ir::Type;
using ir::ValueId;

void LaneValues::Require(const std::string& condition, bool is_vector, ValueId mask) {
  std::string holds = condition;
  if (mask != loop_.always) {
    if (!is_vector && !plan_.shapes[mask].IsUniform()) {
      holds = Splat(Type::kBool, holds);
      is_vector = true;
    }
    const std::string type = TypeOf(Type::kBool, is_vector);
    const std::string reached = is_vector ? Vector(mask) : Lane(mask, 0);
    const std::string yes = is_vector ? Vector(loop_.always) : "true";
    holds =
        text_.Compute("select ", type, " ", reached, ", ", type, " ", holds, ", ", type, " ", yes);
  }
  std::string& all = required_[is_vector ? 1 : 0];
  all = all.empty() ? holds
                    : text_.Compute("and ", TypeOf(Type::kBool, is_vector), " ", all, ", ", holds);
}

// That the integer needs no more than `bits` bits beside its sign.
void LaneValues::RequireWithin(ValueId id, int bits, ValueId mask) {
  const bool is_vector = plan_.shapes[id].form != LaneShape::kLinear;
  // The first lane of a linear value leaves room for the steps.
  const int64_t limit = (int64_t{1} << bits) - (is_vector ? 0 : kMaxLaneStep * plan_.lanes);
  const auto constant = [&](int64_t value) {
    return is_vector ? Splat(Type::kI64, Concat(value)) : Concat(value);
  };
  const std::string type = TypeOf(Type::kI64, is_vector);
  const std::string value = is_vector ? Vector(id) : Lane(id, 0);
  const std::string shifted = text_.Compute("add ", type, " ", value, ", ", constant(limit));
  Require(text_.Compute("icmp ult ", type, " ", shifted, ", ", constant(2 * limit)), is_vector,
          mask);
}

// Some conditions hold in every lane if they hold in the first and the last.
bool LaneValues::RequireAtEnds(const ir::Op& condition, ValueId mask) {
  if (!plan_.shapes[mask].IsUniform()) return false;
  const int last = plan_.lanes - 1;
  const auto require_in = [&](int lane) {
    std::vector<std::string> operands;
    for (const ValueId operand : condition.operands) operands.push_back(Lane(operand, lane));
    Require(Apply(condition, operands, false), false, mask);
  };
  if (condition.code == Opcode::kFloatIsFinite) {
    // A sum that has overflowed never recovers.
    const ir::Op& sum = loop_[condition.operands[0]];
    if (sum.code != Opcode::kFloatAdd && sum.code != Opcode::kFloatSub) return false;
    const ValueId total = sum.operands[0];
    if (total >= loop_.param_count() || loop_.next[total] != condition.operands[0]) return false;
    require_in(last);
    return true;
  }
  const bool is_signed = condition.code == Opcode::kIntLt || condition.code == Opcode::kIntLe;
  if (!is_signed && condition.code != Opcode::kUintLt && condition.code != Opcode::kUintLe)
    return false;
  if (!std::ranges::all_of(condition.operands, [&](ValueId id) {
        return plan_.shapes[id].form == LaneShape::kLinear;
      })) {
    return false;
  }
  for (const ValueId id : condition.operands) {
    const int64_t step = plan_.shapes[id].step;
    if (step == 0) continue;
    const std::string low = Lane(id, step > 0 ? 0 : last);
    const std::string high = Lane(id, step > 0 ? last : 0);
    Require(text_.Compute("icmp ", is_signed ? "slt" : "ult", " i64 ", low, ", ", high), false,
            mask);
  }
  const bool closes =
      plan_.shapes[condition.operands[0]].step > plan_.shapes[condition.operands[1]].step;
  require_in(closes ? last : 0);
  return true;
}

void LaneValues::SpendFuel(ValueId id) {
  const std::string asked = Lane(loop_[id].operands[0], 0);
  context_.module.Declare("i64", "llvm.umin.i64", "i64, i64");
  const std::string cost =
      text_.Compute("call i64 @llvm.umin.i64(i64 ", asked, ", i64 ", kFuelOverdraft / 8, ")");
  const std::string fuel = text_.Compute("load i64, ptr %fuel");
  text_.Line("store i64 ", text_.Compute("sub i64 ", fuel, ", ", cost), ", ptr %fuel");
  const bool is_first =
      std::none_of(loop_.body.ops.begin(), loop_.body.ops.begin() + id, [](const ir::Op& op) {
        return op.code == Opcode::kSafepoint || op.code == Opcode::kLoopEntry;
      });
  Require(text_.Compute("icmp sgt i64 ", fuel, ", ", is_first ? 0 : -kFuelOverdraft), false,
          loop_.always);
}

// Gives a variable that counts lanes at work, less the number that pays. Once that is well below
// zero, the scalar loop gets a turn.
std::string LaneValues::RequireBusyLanes() {
  constexpr int kLeast = -64;
  constexpr int kMost = 256;
  std::string variable = text_.Variable("i64");
  text_.variables += Concat("  store i64 0, ptr ", variable, "\n");
  const std::string balance = text_.Compute("load i64, ptr ", variable);
  const std::string is_busy = text_.Compute("icmp sge i64 ", balance, ", ", kLeast);
  context_.module.Declare("i64", "llvm.smin.i64", "i64, i64");
  const std::string capped =
      text_.Compute("call i64 @llvm.smin.i64(i64 ", balance, ", i64 ", kMost, ")");
  text_.Line("store i64 ", text_.Compute("select i1 ", is_busy, ", i64 ", capped, ", i64 0"),
             ", ptr ", variable);
  Require(is_busy, false, loop_.always);
  return variable;
}

void LaneValues::CountBusyLanes(const std::string& variable, const std::string& mask) {
  context_.module.Declare("i64", "llvm.ctpop.i64", "i64");
  const std::string bits = text_.Compute("zext i", plan_.lanes, " ", Bits(mask), " to i64");
  const std::string busy = text_.Compute("call i64 @llvm.ctpop.i64(i64 ", bits, ")");
  const std::string change = text_.Compute("sub i64 ", busy, ", ", plan_.lanes * 5 / 8);
  const std::string balance = text_.Compute("load i64, ptr ", variable);
  text_.Line("store i64 ", text_.Compute("add i64 ", balance, ", ", change), ", ptr ", variable);
}

void LaneValues::RunInnerLoop(const ir::InnerLoop& inner) {
  const auto is_linear = [&](ValueId id) { return plan_.shapes[id].form == LaneShape::kLinear; };
  const auto value_for = [&](ValueId param, ValueId id) {
    return is_linear(param) ? Lane(id, 0) : Vector(id);
  };
  for (const ValueId used : loop_[inner.entry].operands) value_for(used, used);
  std::vector<std::string> firsts;
  for (const ValueId param : inner.params)
    firsts.push_back(value_for(param, loop_[param].operands[0]));
  const std::string balance = is_linear(inner.again) ? "" : RequireBusyLanes();
  GiveUpUnlessMet();
  // An earlier pass may have stored.
  if (log_ != nullptr) give_up_ = undo_;
  const std::string name = text_.NewName();
  const std::string before = text_.label;
  text_.Line("br label %", name);
  text_.Start(name);
  for (size_t i = 0; i < firsts.size(); ++i) {
    const ValueId param = inner.params[i];
    (is_linear(param) ? lanes_[{param, 0}] : vectors_[param]) =
        text_.Compute("phi ", TypeOf(loop_[param].type, !is_linear(param)), " [", firsts[i], ", %",
                      before, "], [%", name, ".next", i, ", %", name, ".latch]");
  }
  const std::string again =
      is_linear(inner.again)
          ? Lane(inner.again, 0)
          : text_.Compute("icmp ne i", plan_.lanes, " ", Bits(Vector(inner.again)), ", 0");
  GiveUpUnlessMet();
  text_.Line("br i1 ", again, ", label %", name, ".body, label %", name, ".done");
  text_.Start(name + ".body");
  // What the body computes is out of reach after it.
  auto outside = std::pair(lanes_, vectors_);
  if (!balance.empty()) CountBusyLanes(balance, Vector(inner.again));
  CheckBefore(inner.end);
  for (size_t i = 0; i < firsts.size(); ++i) {
    const ValueId param = inner.params[i];
    const std::string type = TypeOf(loop_[param].type, !is_linear(param));
    const std::string next = value_for(param, inner.next[i]);
    text_.Line("%", name, ".next", i, " = bitcast ", type, " ", next, " to ", type);
  }
  GiveUpUnlessMet();
  std::tie(lanes_, vectors_) = std::move(outside);
  text_.Line("br label %", name, ".latch");
  text_.Start(name + ".latch");
  text_.Line("br label %", name, inner.trips ? "" : context_.module.StaysRolled());
  text_.Start(name + ".done");
}

// It may fail where the scalar op would not.
void LaneValues::Check(ValueId id) {
  const ir::Op& op = loop_[id];
  if (op.code == Opcode::kSafepoint) return SpendFuel(id);
  if (op.code == Opcode::kLoopEntry) return RunInnerLoop(*loop_.InnerOf(id + 1));
  const ValueId mask = op.operands.back();
  const ValueId first = op.operands[0];
  if (op.code == Opcode::kGuard) {
    if (plan_.shapes[first].IsUniform()) return Require(Lane(first, 0), false, mask);
    if (!RequireAtEnds(loop_[first], mask)) Require(Vector(first), true, mask);
  } else if (plan_.shapes[id].form == LaneShape::kSum) {
    RequireWithin(id, 56, mask);
  } else {
    const int bits = op.code == Opcode::kIntMulChecked ? 31 : 61;
    RequireWithin(first, bits, mask);
    RequireWithin(op.operands[1], bits, mask);
  }
}

void LaneValues::CheckBefore(ValueId id) {
  while (unchecked_ < id) {
    const ValueId check = unchecked_++;
    const ir::Op& op = loop_[check];
    if (ir::HasEffect(op, ir::kExits) && !CanWait(loop_, check)) Check(check);
    if (log_ != nullptr) AccessInOrder(check);
  }
  GiveUpUnlessMet();
}

void LaneValues::GiveUpUnlessMet() {
  for (const int is_vector : {0, 1}) {
    std::string met = std::exchange(required_[is_vector], "");
    if (met.empty()) continue;
    if (is_vector != 0) met = text_.Compute("icmp eq i", plan_.lanes, " ", Bits(met), ", -1");
    const std::string label = text_.NewName();
    text_.Line("br i1 ", met, ", label %", label, ", label %", give_up_,
               context_.module.RarelyTakes(1));
    text_.Start(label);
  }
}

std::string LaneValues::Sift() {
  ValueId safe_from = 0;
  for (ValueId id = 0; id < loop_.size(); ++id) {
    if (loop_[id].code != Opcode::kArrayLoad && loop_[id].code != Opcode::kCallMath) continue;
    Vector(id);
    safe_from = id;
  }
  CheckBefore(safe_from);
  // With no load or call left to protect, a lane may fail alone.
  for (ValueId id = 0; id < loop_.size(); ++id) {
    const ir::Op& op = loop_[id];
    if (ir::HasEffect(op, ir::kExits) && (id > safe_from || CanWait(loop_, id))) Check(id);
  }
  Require(Vector(loop_.always), true, loop_.always);
  const std::string idle = Bits(std::exchange(required_[1], ""));
  GiveUpUnlessMet();
  const std::string busy = text_.Compute("xor i", plan_.lanes, " ", idle, ", -1");
  return text_.Compute("zext i", plan_.lanes, " ", busy, " to i64");
}

void LaneValues::FinishInOrder(UndoLog& log, std::string undo) {
  log_ = &log;
  undo_ = std::move(undo);
  log.Clear();
  CheckBefore(loop_.size());
  Finish();
}

void LaneValues::Finish() {
  // Everything that could load or give up comes before the first store.
  for (ValueId id = 0; id < loop_.size(); ++id) {
    const ir::Op& op = loop_[id];
    if (CanWait(loop_, id)) Check(id);
    if (op.code != Opcode::kArrayStore || log_ != nullptr) continue;
    Vector(op.operands[1]);
    Vector(op.operands[2]);
    for (int lane = 0; lane < (plan_.IsDense(op) ? 1 : plan_.lanes); ++lane) {
      Lane(op.operands[0], lane);
      if (loop_.IsMasked(op)) Lane(op.operands[2], lane);
    }
  }
  for (ValueId param = 0; param < loop_.param_count(); ++param) {
    plan_.shapes[param].IsPrivate() ? Vector(loop_.next[param]) : Lane(param, plan_.lanes);
  }
  CheckBefore(loop_.size());
  for (const ir::Op& op : loop_.body.ops) {
    if (op.code == Opcode::kArrayStore && log_ == nullptr) Store(op);
  }
}

}  // namespace seamjit::exec
