// The loads and stores of LaneValues.
#include "exec/codegen/lanes/lane_columns.h"
#include "exec/codegen/lanes/lane_values.h"
#include "exec/codegen/lanes/undo_log.h"

namespace seamjit::exec {

using ir::Opcode;
using ir::Type;
using ir::ValueId;

// A lane that is masked out uses a spare word instead.
std::string LaneValues::Address(const ir::Op& access, int lane) {
  std::string address = Lane(access.operands[0], lane);
  if (!loop_.IsMasked(access)) return address;
  const std::string spare = text_.Variable("i64");
  text_.variables += Concat("  store i64 0, ptr ", spare, "\n");
  return text_.Compute("select i1 ", Lane(access.operands.back(), lane), ", ptr ", address,
                       ", ptr ", spare);
}

// What is at the addresses of a load or a store, as memory holds it.
std::string LaneValues::Elements(ValueId access, bool is_vector) {
  const ir::Op& op = loop_[access];
  const Scalar element = InMemory(op.text);
  const std::string type = is_vector ? VectorOf(element.llvm) : std::string(element.llvm);
  const std::string suffix = context_.value_ops.AliasSet(op);
  std::string raw;
  if (is_vector && plan_.IsDense(op)) {
    const std::string address = Lane(op.operands[0], 0);
    const std::string mask = Vector(op.operands.back());
    CheckBefore(access);
    if (loop_.IsMasked(op) && plan_.shapes[op.operands.back()].IsUniform()) {
      const std::string reached = Lane(op.operands.back(), 0);
      const std::string before = text_.label;
      const std::string label = text_.NewName();
      text_.Line("br i1 ", reached, ", label %", label, ".all, label %", label);
      text_.Start(label + ".all");
      raw = text_.Compute("load ", type, ", ptr ", address, ", align 1", suffix);
      text_.Line("br label %", label);
      text_.Start(label);
      raw = text_.Compute("phi ", type, " [zeroinitializer, %", before, "], [", raw, ", %", label,
                          ".all]");
    } else if (loop_.IsMasked(op)) {
      const std::string name = Concat("llvm.masked.load.v", plan_.lanes,
                                      op.text[0] == 'f' ? "f" : "i", element.bits, ".p0");
      context_.module.Declare(type, name, Concat("ptr, i32, ", TypeOf(Type::kBool), ", ", type));
      raw = text_.Compute("call ", type, " @", name, "(ptr ", address, ", i32 1, ",
                          TypeOf(Type::kBool), " ", mask, ", ", type, " zeroinitializer)");
    } else {
      raw = text_.Compute("load ", type, ", ptr ", address, ", align 1", suffix);
    }
  } else {
    std::vector<std::string> lanes;
    for (int lane = 0; lane < (is_vector ? plan_.lanes : 1); ++lane)
      lanes.push_back(Address(op, lane));
    CheckBefore(access);
    for (std::string& lane : lanes) {
      lane = text_.Compute("load ", element.llvm, ", ptr ", lane, ", align 1",
                           loop_.IsMasked(op) ? "" : suffix);
    }
    raw = is_vector ? Assemble(element.llvm, lanes) : lanes[0];
  }
  return raw;
}

std::string LaneValues::Load(ValueId id, bool is_vector) {
  const ir::Op& op = loop_[id];
  const Scalar element = InMemory(op.text);
  const std::string type = is_vector ? VectorOf(element.llvm) : std::string(element.llvm);
  const std::string raw = Elements(id, is_vector);
  if (op.type == Type::kBool) return text_.Compute("icmp ne ", type, " ", raw, ", zeroinitializer");
  return Resize(raw, element, InRegister(op.type), is_vector);
}

void LaneValues::Store(const ir::Op& op) {
  const Scalar element = InMemory(op.text);
  const std::string type = VectorOf(element.llvm);
  const std::string suffix = context_.value_ops.AliasSet(op);
  const std::string value =
      Resize(Vector(op.operands[1]), InRegister(loop_[op.operands[1]].type), element, true);
  if (!plan_.IsDense(op)) {
    for (int lane = 0; lane < plan_.lanes; ++lane) {
      const std::string one = text_.Compute("extractelement ", type, " ", value, ", i32 ", lane);
      text_.Line("store ", element.llvm, " ", one, ", ptr ", Address(op, lane), ", align 1",
                 loop_.IsMasked(op) ? "" : suffix);
    }
    return;
  }
  const std::string operands = Concat(type, " ", value, ", ptr ", Lane(op.operands[0], 0));
  if (!loop_.IsMasked(op)) return text_.Line("store ", operands, ", align 1", suffix);
  // A masked store is slow, and a mask is often the same in every lane.
  const std::string mask = Vector(op.operands.back());
  const std::string label = text_.NewName();
  const std::string bits = Concat("i", plan_.lanes);
  text_.Line("switch ", bits, " ", Bits(mask), ", label %", label, ".some [", bits, " 0, label %",
             label, " ", bits, " -1, label %", label, ".all]");
  text_.Start(label + ".all");
  text_.Line("store ", operands, ", align 1", suffix);
  text_.Line("br label %", label);
  text_.Start(label + ".some");
  const std::string name = Concat("llvm.masked.store.v", plan_.lanes, op.text[0] == 'f' ? "f" : "i",
                                  element.bits, ".p0");
  context_.module.Declare("void", name, Concat(type, ", ptr, i32, ", TypeOf(Type::kBool)));
  text_.Line("call void @", name, "(", operands, ", i32 1, ", TypeOf(Type::kBool), " ", mask, ")");
  text_.Line("br label %", label);
  text_.Start(label);
}

void LaneValues::AccessInOrder(ValueId id) {
  const ir::Op& op = loop_[id];
  // Any other load reads what no store of the loop changes.
  if (!plan_.columns.contains(id) && !plan_.rows.contains(id)) return;
  if (plan_.rows.contains(id)) Require(KeepsToRow(context_, *this, id), false, op.operands.back());
  if (op.code == Opcode::kArrayLoad) {
    Vector(id);
    return;
  }
  Vector(op.operands[1]);
  const std::string lanes =
      text_.Compute("zext i", plan_.lanes, " ", Bits(Vector(op.operands[2])), " to i64");
  const std::string old = Elements(id, /*is_vector=*/true);
  log_->Record(op, Lane(op.operands[0], 0), Lane(op.operands[0], 1), lanes,
               Concat(VectorOf(InMemory(op.text).llvm), " ", old));
  give_up_ = undo_;
  Store(op);
}

}  // namespace seamjit::exec
