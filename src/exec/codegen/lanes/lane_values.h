// LLVM text for one block of a loop's passes, with a pass in each lane.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "exec/codegen/lanes/lane_plan.h"
#include "exec/codegen/llvm_syntax.h"
#include "exec/codegen/module_parts.h"
#include "exec/codegen/value_ops.h"

namespace seamjit::exec {

// Lines whose names all start with one prefix.
struct LaneText {
  std::string prefix;
  std::string variables = {};  // For the function's first block.
  std::string lines = {};
  std::string label = {};  // Of the block being written.
  int count = 0;

  template <typename... Parts>
  void Line(const Parts&... parts) {
    lines += Concat("  ", parts..., "\n");
  }
  template <typename... Parts>
  std::string Compute(const Parts&... parts) {
    std::string name = "%" + NewName();
    Line(name, " = ", parts...);
    return name;
  }
  std::string NewName() { return Concat(prefix, count++); }
  void Start(const std::string& block) {
    label = block;
    lines += block + ":\n";
  }
  std::string Variable(std::string_view type) {
    std::string name = "%" + NewName();
    variables += Concat("  ", name, " = alloca ", type, "\n");
    return name;
  }
};

// A vector loop never refuels. It starts no block without fuel, and gives one up that owes this
// much.
constexpr int64_t kFuelOverdraft = int64_t{1} << 26;

struct LaneContext {
  const ir::Graph& graph;
  const LanePlan& plan;
  ModuleParts& module;
  ValueOps& value_ops;
  LaneText& text;
};

class UndoLog;

// Writes each value when it is first asked for. Lanes compute what their masks leave out too, so
// nothing here may give poison or trap.
class LaneValues {
 public:
  // `params` are the first lane's, or vectors where each lane has its own. If a check fails in any
  // lane, control goes to the block `give_up`.
  LaneValues(const LaneContext& context, std::vector<std::string> params, std::string give_up);

  // Lane `plan.lanes` of a parameter is the next block's first.
  std::string Lane(ir::ValueId id, int lane);
  std::string Vector(ir::ValueId id);
  // Makes every check, and only then every store.
  void Finish();
  // Makes checks, loads and stores in their own order. Once it has stored, it gives up by going to
  // the block `undo`.
  void FinishInOrder(UndoLog& log, std::string undo);
  // Gives an i64 with a bit set for each lane that fails one of the last guards.
  std::string Sift();

  [[nodiscard]] std::string VectorOf(std::string_view element) const;
  std::string Splat(ir::Type type, const std::string& scalar);
  std::string Extract(ir::Type type, const std::string& vector, int lane);

 private:
  [[nodiscard]] std::string TypeOf(ir::Type type, bool is_vector = true) const;
  std::string NewLane(ir::ValueId id, int lane);
  std::string NewVector(ir::ValueId id);
  std::string Assemble(std::string_view element, const std::vector<std::string>& lanes);
  std::string Apply(const ir::Op& op, const std::vector<std::string>& operands, bool is_vector);
  std::string Intrinsic(std::string_view name, ir::Type type,
                        const std::vector<std::string>& operands, bool is_vector);
  std::string Resize(const std::string& value, const Scalar& from, const Scalar& to,
                     bool is_vector);
  std::string ConvertSmall(const ir::Op& op);
  std::string Call(ir::ValueId id);
  std::string Bits(const std::string& mask);
  std::string Address(const ir::Op& access, int lane);
  std::string Elements(ir::ValueId access, bool is_vector);
  std::string Load(ir::ValueId id, bool is_vector);
  void AccessInOrder(ir::ValueId id);
  void Store(const ir::Op& op);

  void Require(const std::string& condition, bool is_vector, ir::ValueId mask);
  void RequireWithin(ir::ValueId id, int bits, ir::ValueId mask);
  bool RequireAtEnds(const ir::Op& condition, ir::ValueId mask);
  void SpendFuel(ir::ValueId id);
  std::string RequireBusyLanes();
  void CountBusyLanes(const std::string& variable, const std::string& mask);
  void RunInnerLoop(const ir::InnerLoop& inner);
  void Check(ir::ValueId id);
  void CheckBefore(ir::ValueId id);
  void GiveUpUnlessMet();

  LaneContext context_;
  const LanePlan& plan_;
  const ir::FlatLoop& loop_;
  LaneText& text_;
  std::vector<std::string> params_;
  std::string give_up_;
  UndoLog* log_ = nullptr;
  std::string undo_;
  std::map<std::pair<ir::ValueId, int>, std::string> lanes_;
  std::map<ir::ValueId, std::string> vectors_;
  ir::ValueId unchecked_ = 0;  // The first op that CheckBefore has not passed.
  std::string required_[2];    // What no branch has tested yet: a scalar, and a vector.
};

}  // namespace seamjit::exec
