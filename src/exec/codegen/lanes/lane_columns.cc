#include "exec/codegen/lanes/lane_columns.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "exec/codegen/llvm_syntax.h"

namespace seamjit::exec {
namespace {

using ir::Opcode;
using ir::ValueId;

// A smaller constant factor is an element's size, not a row's.
constexpr int64_t kShortestFixedRow = 32;
constexpr int kDeepestColumnTerm = 8;
constexpr int64_t kCrowdedRowBytes = 2048;  // Or any multiple.

bool AddColumnTerm(const LanePlan& plan, ValueId id, int64_t scale, int depth,
                   ColumnAddress& address) {
  if (plan.shapes[id].is_early) {
    address.fixed.push_back({id, scale});
    return true;
  }
  if (depth == kDeepestColumnTerm || std::abs(scale) > kMaxLaneStep) return false;
  const ir::Op& op = plan.loop[id];
  const auto add = [&](ValueId term, int64_t factor) {
    return AddColumnTerm(plan, term, scale * factor, depth + 1, address);
  };
  const Opcode code = WrappingForm(op.code);
  if (code == Opcode::kPtrAdd || code == Opcode::kIntAdd || code == Opcode::kIntSub) {
    return add(op.operands[0], 1) && add(op.operands[1], code == Opcode::kIntSub ? -1 : 1);
  }
  if (code != Opcode::kIntMul) return false;
  const size_t known = plan.shapes[op.operands[1]].is_early ? 1 : 0;
  const ValueId factor = op.operands[known];
  const std::optional<int64_t> constant = plan.loop.body.IntegerOf(factor);
  if (constant && *constant > 0 && *constant < kShortestFixedRow) {
    return add(op.operands[1 - known], *constant);
  }
  address.rows.push_back({factor, scale});
  return plan.shapes[factor].is_early && plan.shapes[id].IsUniform();
}

}  // namespace

std::optional<ColumnAddress> ColumnAddressOf(const LanePlan& plan, ValueId access) {
  const ValueId whole = plan.loop[access].operands[0];
  ColumnAddress address;
  const LaneShape& shape = plan.shapes[whole];
  if (shape.form != LaneShape::kLinear ||
      std::abs(shape.step) * 8 < InMemory(plan.loop[access].text).bits ||
      !AddColumnTerm(plan, whole, 1, 0, address)) {
    return std::nullopt;
  }
  return address;
}

std::optional<RowAddress> RowAddressOf(const LanePlan& plan, ValueId access) {
  RowAddress address{.base = plan.loop[access].operands[0]};
  while (plan.loop[address.base].code == Opcode::kPtrAdd) {
    const ValueId term = plan.loop[address.base].operands[1];
    address.base = plan.loop[address.base].operands[0];
    if (!plan.shapes[term].IsUniform() && std::exchange(address.row, term) != ir::kNone)
      return std::nullopt;
  }
  if (address.row == ir::kNone || plan.loop[address.row].code != Opcode::kIntMulExact)
    return std::nullopt;
  const LaneShape& index = plan.shapes[plan.loop[address.row].operands[0]];
  address.stride = plan.loop[address.row].operands[1];
  const bool suits = index.is_early && index.step != 0 &&
                     plan.loop[address.stride].code == Opcode::kInput &&
                     plan.loop[address.base].code == Opcode::kInput;
  return suits ? std::optional(address) : std::nullopt;
}

std::string KeepsToRow(const LaneContext& context, LaneValues& values, ValueId access) {
  const ir::FlatLoop& loop = context.plan.loop;
  const RowAddress& address = context.plan.rows.at(access);
  LaneText& text = context.text;
  std::string offset = "0";
  for (ValueId id = loop[access].operands[0]; id != address.base; id = loop[id].operands[0]) {
    const ValueId term = loop[id].operands[1];
    if (term != address.row) offset = text.Compute("add i64 ", offset, ", ", values.Lane(term, 0));
  }
  context.module.Declare("i64", "llvm.smax.i64", "i64, i64");
  const std::string starts = text.Compute("sub i64 ", values.Lane(address.stride, 0), ", ",
                                          (InMemory(loop[access].text).bits / 8) - 1);
  return text.Compute("icmp ult i64 ", offset, ", ",
                      text.Compute("call i64 @llvm.smax.i64(i64 ", starts, ", i64 0)"));
}

std::string RowsCrowdTheCache(const LaneContext& context, LaneValues& first) {
  const LanePlan& plan = context.plan;
  LaneText& text = context.text;
  std::string any = "false";
  for (ValueId id = 0; id < plan.loop.size(); ++id) {
    if (plan.loop[id].code != Opcode::kArrayLoad) continue;
    const ColumnAddress address = ColumnAddressOf(plan, id).value_or(ColumnAddress{});
    for (const ColumnAddress::Term& row : address.rows) {
      const std::string bytes = text.Compute("mul i64 ", first.Lane(row.value, 0), ", ", row.scale);
      const std::string rest = text.Compute("and i64 ", bytes, ", ", kCrowdedRowBytes - 1);
      any = text.Compute("or i1 ", any, ", ", text.Compute("icmp eq i64 ", rest, ", 0"));
    }
  }
  return any;
}

std::string KeepToColumns(const LaneContext& context, LaneValues& first, const LaneHazard& hazard) {
  const LanePlan& plan = context.plan;
  LaneText& text = context.text;
  context.module.Declare("i64", "llvm.abs.i64", "i64, i1");
  context.module.Declare("i64", "llvm.umin.i64", "i64, i64");
  context.module.Declare("i64", "llvm.umax.i64", "i64, i64");
  const auto size_of = [&](const std::string& value) {
    return text.Compute("call i64 @llvm.abs.i64(i64 ", value, ", i1 false)");
  };
  const auto value_of = [&](const ColumnAddress::Term& term) {
    std::string value = first.Lane(term.value, 0);
    if (plan.loop[term.value].type == ir::Type::kPtr) {
      value = text.Compute("ptrtoint ptr ", value, " to i64");
    }
    return text.Compute("mul i64 ", value, ", ", term.scale);
  };
  const auto both = [&](const std::string& a, const std::string& b) {
    return text.Compute("and i1 ", a, ", ", b);
  };

  std::string gap = "0";
  std::vector<std::string> rows;
  int64_t size = 0;
  for (const bool is_store : {false, true}) {
    const ValueId access = is_store ? hazard.second : hazard.first;
    const ColumnAddress& address = plan.columns.at(access);
    for (const auto& term : address.fixed) {
      gap = text.Compute(is_store ? "sub" : "add", " i64 ", gap, ", ", value_of(term));
    }
    for (const auto& term : address.rows) rows.push_back(size_of(value_of(term)));
    size = std::max<int64_t>(size, InMemory(plan.loop[access].text).bits / 8);
  }
  const int64_t step = std::abs(plan.shapes[plan.loop[hazard.second].operands[0]].step);
  const int64_t width = step * plan.lanes;

  std::string row = Concat(INT64_MAX);
  for (const std::string& each : rows) {
    row = text.Compute("call i64 @llvm.umin.i64(i64 ", row, ", i64 ", each, ")");
  }
  std::string holds = text.Compute("icmp sge i64 ", row, ", ", width);
  row = text.Compute("call i64 @llvm.umax.i64(i64 ", row, ", i64 1)");
  for (const std::string& each : rows) {
    const std::string rest = text.Compute("urem i64 ", each, ", ", row);
    holds = both(holds, text.Compute("icmp eq i64 ", rest, ", 0"));
  }
  // The two are in the same lane's column, or in columns that are a whole block apart.
  const std::string offset = text.Compute("urem i64 ", size_of(gap), ", ", row);
  const std::string to_next_row = text.Compute("sub i64 ", row, ", ", offset);
  const std::string is_near = text.Compute("icmp sle i64 ", offset, ", ", step - size);
  const std::string clears = text.Compute("icmp sge i64 ", offset, ", ", width);
  const std::string is_far = both(clears, text.Compute("icmp sge i64 ", to_next_row, ", ", width));
  return both(holds, text.Compute("or i1 ", is_near, ", ", is_far));
}

}  // namespace seamjit::exec
