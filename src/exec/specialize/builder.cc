#include "exec/specialize/builder.h"

#include <bit>
#include "ir/integer_result.h"

namespace seamjit::exec::specialize {

Builder::Builder() {
  graph.AddBlock();
  block = graph.AddBlock();
}

ir::Graph Builder::Finish() {
  block = 0;
  Jump(1);
  return std::move(graph);
}

Id Builder::Emit(Opcode code, Ids operands, Type declared, int64_t number, std::string text) {
  std::vector<Type> types;
  for (const Id operand : operands) types.push_back(TypeOf(operand));
  return graph.Append(block, {.code = code,
                              .type = ir::ResultType(code, types, declared),
                              .operands = std::move(operands),
                              .number = number,
                              .text = std::move(text),
                              .span = span});
}

Id Builder::Leaf(Opcode code, Type type, int64_t number, std::string text) {
  const auto [found, added] = leaves_.try_emplace({code, type, number});
  if (added) {
    found->second =
        graph.Append(0, {.code = code, .type = type, .number = number, .text = std::move(text)});
  }
  return found->second;
}

void Builder::Terminate(Opcode code, Ids operands, std::vector<ir::Edge> arms, int64_t number) {
  graph.ops[Emit(code, std::move(operands), Type::kVoid, number)].arms = std::move(arms);
}

// LLVM takes a choice between converted floats for a minimum or maximum of the originals, and may
// then pick the zero of the other sign. The fence hides the conversion, and costs nothing.
Id Builder::Selectable(Id value) {
  return OpOf(value).code == Opcode::kFloatResize ? Intrinsic("arithmetic.fence", {value}) : value;
}

void Builder::Jump(BlockId target, Ids arguments) {
  for (Id& argument : arguments) argument = Selectable(argument);
  Terminate(Opcode::kJump, {}, {{target, std::move(arguments)}});
}

std::pair<BlockId, BlockId> Builder::Fork(Id condition, Rare rare) {
  const BlockId first = graph.AddBlock();
  const BlockId second = graph.AddBlock();
  Terminate(Opcode::kSwitch, {condition}, {{first}, {second}}, static_cast<int64_t>(rare));
  return {first, second};
}

Ids Builder::If(Id condition, const std::function<Ids()>& then,
                const std::function<Ids()>& otherwise, Rare rare) {
  if (const auto known = KnownInt(condition)) return *known != 0 ? then() : otherwise();
  const auto [first, second] = Fork(condition, rare);
  const BlockId join = graph.AddBlock();
  block = first;
  Jump(join, then());
  block = second;
  const Ids results = otherwise();
  Jump(join, results);
  for (const Id result : results) graph.AddParam(join, TypeOf(result));
  block = join;
  return graph.blocks[join].params;
}

void Builder::Repeat(Id count, const std::function<void(Id)>& body) {
  const BlockId header = graph.AddBlock();
  const Id index = graph.AddParam(header, Type::kI64);
  Jump(header, {Int(0)});
  block = header;
  const auto [inside, after] = Fork(Lt(index, count));
  block = inside;
  body(index);
  Jump(header, {Add(index, Int(1))});
  block = after;
}

std::optional<int64_t> Builder::KnownInt(Id value) const {
  const ir::Op& op = OpOf(value);
  const bool is_integer = op.type == Type::kI64 || op.type == Type::kBool || op.type == Type::kI128;
  return op.code == Opcode::kConst && is_integer ? std::optional(op.number) : std::nullopt;
}

std::optional<double> Builder::KnownFloat(Id value) const {
  const ir::Op& op = OpOf(value);
  if (op.code != Opcode::kConst || (op.type != Type::kF64 && op.type != Type::kF32)) return {};
  return std::bit_cast<double>(op.number);
}

Id Builder::Float(double value, Type type) {
  if (type == Type::kF32) value = static_cast<float>(value);
  return Leaf(Opcode::kConst, type, std::bit_cast<int64_t>(value));
}

Id Builder::Arithmetic(Opcode code, Id a, Id b) {
  const auto left = KnownInt(a);
  const auto right = KnownInt(b);
  if (const auto result = left && right ? ir::IntegerResult(code, *left, *right) : std::nullopt) {
    return Int(*result, ir::ResultType(code, {TypeOf(a), TypeOf(b)}, Type::kVoid));
  }
  const bool is_and = code == Opcode::kIntAnd;
  if (TypeOf(a) == Type::kBool && (is_and || code == Opcode::kIntOr) && (left || right)) {
    return (left.value_or(right.value_or(0)) != 0) == is_and ? (left ? b : a) : Bool(!is_and);
  }
  if (code == Opcode::kIntMulExact && (left == 0 || right == 0)) return Like(a, 0);
  const bool multiplies = code == Opcode::kIntMulExact || code == Opcode::kIntDiv;
  const bool adds = code == Opcode::kIntAddExact || code == Opcode::kIntSubExact;
  if ((multiplies && right == 1) || (adds && right == 0)) return a;
  if ((code == Opcode::kIntMulExact && left == 1) || (code == Opcode::kIntAddExact && left == 0)) {
    return b;
  }
  return Emit(code, {a, b});
}

Id Builder::Select(Id condition, Id a, Id b) {
  if (const auto known = KnownInt(condition)) return *known != 0 ? a : b;
  return a == b ? a : Emit(Opcode::kSelect, {condition, Selectable(a), Selectable(b)});
}

Id Builder::Resize(Id integer, Type type, bool is_signed) {
  if (TypeOf(integer) == type) return integer;
  const auto known = KnownInt(integer);
  if (known && (is_signed || *known >= 0)) return Int(*known, type);
  is_signed &= TypeOf(integer) != Type::kBool;
  return Emit(is_signed ? Opcode::kIntResize : Opcode::kUintResize, {integer}, type);
}

Id Builder::ResizeFloat(Id real, Type type) {
  if (TypeOf(real) == type) return real;
  if (const auto known = KnownFloat(real)) return Float(*known, type);
  return Emit(Opcode::kFloatResize, {real}, type);
}

Id Builder::IsNonZero(Id integer) {
  const ir::Op& op = OpOf(integer);
  if (op.code == Opcode::kUintResize && TypeOf(op.operands[0]) == Type::kBool) {
    return op.operands[0];
  }
  return Ne(integer, Like(integer, 0));
}

Id Builder::CallMath(const std::string& name, Ids operands) {
  const Type type = TypeOf(operands[0]);
  return Emit(Opcode::kCallMath, std::move(operands), type, 0,
              type == Type::kF32 ? name + "f" : name);
}

Id Builder::Offset(Id pointer, Id bytes) {
  return KnownInt(bytes) == 0 ? pointer : Emit(Opcode::kPtrAdd, {pointer, bytes});
}

Id Builder::AddressOf(Id object_or_pointer) {
  const bool is_object = TypeOf(object_or_pointer) == Type::kObject;
  return Emit(Opcode::kBitcast, {is_object ? PointerTo(object_or_pointer) : object_or_pointer},
              Type::kI64);
}

}  // namespace seamjit::exec::specialize
