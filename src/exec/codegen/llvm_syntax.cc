#include "exec/codegen/llvm_syntax.h"

#include <array>
#include <bit>
#include <cinttypes>
#include <cstdio>

namespace seamjit::exec {
namespace {

using ir::Type;

// LLVM spells both float types with the bits of a double.
std::string FloatLiteral(double value) {
  std::array<char, 19> text = {};
  std::snprintf(text.data(), text.size(), "0x%016" PRIX64, std::bit_cast<uint64_t>(value));
  return text.data();
}

std::string Literal(const ir::Op& op) {
  switch (op.type) {
    case Type::kBool:
      return op.number != 0 ? "true" : "false";
    case Type::kF32:
      return FloatLiteral(static_cast<float>(std::bit_cast<double>(op.number)));
    case Type::kF64:
      return FloatLiteral(std::bit_cast<double>(op.number));
    case Type::kObject:
    case Type::kPtr:
      return op.number == 0 ? "null" : Concat("inttoptr (i64 ", op.number, " to ptr)");
    default:
      return Concat(op.number);
  }
}

}  // namespace

std::string_view LlvmType(Type type) {
  switch (type) {
    case Type::kVoid:
      return "void";
    case Type::kBool:
      return "i1";
    case Type::kI64:
      return "i64";
    case Type::kI128:
      return "i128";
    case Type::kF32:
      return "float";
    case Type::kF64:
      return "double";
    default:
      return "ptr";
  }
}

std::string_view LlvmResultType(Type type) {
  return type == Type::kBool ? "zeroext i1" : LlvmType(type);
}

int BitWidth(Type type) {
  switch (type) {
    case Type::kBool:
      return 1;
    case Type::kF32:
      return 32;
    case Type::kI128:
      return 128;
    default:
      return 64;
  }
}

std::string LlvmValue(const ir::Graph& graph, ir::ValueId value) {
  const ir::Op& op = graph.ops[value];
  return op.code == ir::Opcode::kConst ? Literal(op) : Concat("%v", value);
}

void AddIncoming(std::string& phi, std::string_view value, std::string_view label) {
  phi += Concat(phi.empty() ? "" : ", ", "[", value, ", %", label, "]");
}

std::string LlvmTypedValue(const ir::Graph& graph, ir::ValueId value) {
  return Concat(LlvmType(graph.ops[value].type), " ", LlvmValue(graph, value));
}

}  // namespace seamjit::exec
