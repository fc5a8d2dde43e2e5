// Appends ops to a specialised graph. It works out sums of known sizes and indices as it goes, so
// that later choices can depend on them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "ir/graph.h"

namespace seamjit::exec::specialize {

using ir::BlockId;
using ir::kNone;
using ir::Opcode;
using ir::Reason;
using ir::Type;
using Id = ir::ValueId;
using Ids = std::vector<Id>;

class Builder {
 public:
  Builder();

  Id Emit(Opcode code, Ids operands, Type declared = Type::kVoid, int64_t number = 0,
          std::string text = {});
  // An op without operands that is valid everywhere. It is made once, in the entry block.
  Id Leaf(Opcode code, Type type, int64_t number, std::string text = {});
  void Terminate(Opcode code, Ids operands, std::vector<ir::Edge> arms = {}, int64_t number = 0);
  void Jump(BlockId target, Ids arguments = {});
  // Ends the block, and gives the two new ones that it switches between.
  enum class Rare : uint8_t { kNeither, kFirst, kSecond };
  std::pair<BlockId, BlockId> Fork(Id condition, Rare rare = Rare::kNeither);
  // A diamond. Its arms may add guards, but must leave the abstract state alone.
  Ids If(Id condition, const std::function<Ids()>& then, const std::function<Ids()>& otherwise,
         Rare rare = Rare::kNeither);
  // Runs `body` for each index below `count`.
  void Repeat(Id count, const std::function<void(Id)>& body);
  ir::Graph Finish();

  [[nodiscard]] const ir::Op& OpOf(Id value) const { return graph.ops[value]; }
  [[nodiscard]] Type TypeOf(Id value) const { return graph.ops[value].type; }
  [[nodiscard]] std::optional<int64_t> KnownInt(Id value) const;
  [[nodiscard]] std::optional<double> KnownFloat(Id value) const;

  Id Int(int64_t value, Type type = Type::kI64) { return Leaf(Opcode::kConst, type, value); }
  Id Bool(bool value) { return Int(value ? 1 : 0, Type::kBool); }
  Id Float(double value, Type type = Type::kF64);
  Id Zero(Type type) { return Leaf(Opcode::kConst, type, 0); }
  Id Like(Id other, int64_t value) { return Int(value, TypeOf(other)); }

  // For sizes and addresses, which cannot overflow.
  Id Add(Id a, Id b) { return Arithmetic(Opcode::kIntAddExact, a, b); }
  Id Sub(Id a, Id b) { return Arithmetic(Opcode::kIntSubExact, a, b); }
  Id Mul(Id a, Id b) { return Arithmetic(Opcode::kIntMulExact, a, b); }
  Id Arithmetic(Opcode code, Id a, Id b);
  Id Eq(Id a, Id b) { return a == b ? Bool(true) : Arithmetic(Opcode::kIntEq, a, b); }
  Id Ne(Id a, Id b) { return Arithmetic(Opcode::kIntNe, a, b); }
  Id Lt(Id a, Id b) { return Arithmetic(Opcode::kIntLt, a, b); }
  Id Le(Id a, Id b) { return Arithmetic(Opcode::kIntLe, a, b); }
  Id Below(Id a, Id b) { return Arithmetic(Opcode::kUintLt, a, b); }
  Id And(Id a, Id b) { return Arithmetic(Opcode::kIntAnd, a, b); }
  Id Or(Id a, Id b) { return Arithmetic(Opcode::kIntOr, a, b); }
  Id Not(Id a) { return Arithmetic(Opcode::kIntXor, a, Bool(true)); }
  Id Min(Id a, Id b) { return Select(Lt(b, a), b, a); }
  Id Max(Id a, Id b) { return Select(Lt(a, b), b, a); }
  Id Select(Id condition, Id a, Id b);
  Id Resize(Id integer, Type type, bool is_signed = true);
  Id ResizeFloat(Id real, Type type);
  Id IsNonZero(Id integer);
  Id Intrinsic(const char* name, Ids operands) {
    return Emit(Opcode::kFloatIntrinsic, std::move(operands), Type::kVoid, 0, name);
  }
  // The C function, or its float32 form.
  Id CallMath(const std::string& name, Ids operands);
  Id Offset(Id pointer, Id bytes);
  // An object's address as a pointer, or as an integer to compare.
  Id PointerTo(Id object) { return Emit(Opcode::kBitcast, {object}, Type::kPtr); }
  Id AddressOf(Id object_or_pointer);

  ir::Graph graph;
  BlockId block;  // Where ops go.
  ir::Span span;

 private:
  Id Selectable(Id value);
  std::map<std::tuple<Opcode, Type, int64_t>, Id> leaves_;
};

}  // namespace seamjit::exec::specialize
