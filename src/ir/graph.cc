#include "ir/graph.h"

#include <algorithm>
#include <array>
#include <utility>

namespace seamjit::ir {
namespace {

// The op table's result column: a Type, or where to find one.
enum class Result : uint8_t {
  kVoid = static_cast<uint8_t>(Type::kVoid),
  kObject = static_cast<uint8_t>(Type::kObject),
  kScope = static_cast<uint8_t>(Type::kScope),
  kBool = static_cast<uint8_t>(Type::kBool),
  kI64 = static_cast<uint8_t>(Type::kI64),
  kI128 = static_cast<uint8_t>(Type::kI128),
  kF32 = static_cast<uint8_t>(Type::kF32),
  kF64 = static_cast<uint8_t>(Type::kF64),
  kPtr = static_cast<uint8_t>(Type::kPtr),
  kFirst,
  kSecond,
  kDeclared,
};

struct OpRow {
  std::string_view name;
  std::string_view signature;
  Result result;
  Effects effects;
};

struct ReasonRow {
  std::string_view name;
  bool protects;
};

struct TypeRow {
  std::string_view name;
};

constexpr auto kOps = std::to_array<OpRow>({
#define OP(name, text, operands, result, effects) {text, operands, Result::k##result, effects},
#include "ir/ops.def"
#undef OP
});

constexpr auto kReasons = std::to_array<ReasonRow>({
#define REASON(name, text, protects) {text, protects},
#include "ir/reasons.def"
#undef REASON
});

constexpr auto kTypes = std::to_array<TypeRow>(
    {{"void"}, {"object"}, {"scope"}, {"bool"}, {"i64"}, {"i128"}, {"f32"}, {"f64"}, {"ptr"}});

template <typename Enum, typename Table>
std::optional<Enum> Named(const Table& table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &Table::value_type::name);
  if (row == table.end()) return std::nullopt;
  return static_cast<Enum>(row - table.begin());
}

const OpRow& RowOf(Opcode code) { return kOps[static_cast<size_t>(code)]; }

}  // namespace

std::string_view NameOf(Opcode code) { return RowOf(code).name; }
std::string_view NameOf(Reason reason) { return kReasons[static_cast<size_t>(reason)].name; }
std::string_view NameOf(Type type) { return kTypes[static_cast<size_t>(type)].name; }
Effects EffectsOf(Opcode code) { return RowOf(code).effects; }
std::string_view SignatureOf(Opcode code) { return RowOf(code).signature; }
bool Protects(Reason reason) { return kReasons[static_cast<size_t>(reason)].protects; }

std::optional<Opcode> OpcodeNamed(std::string_view name) { return Named<Opcode>(kOps, name); }
std::optional<Reason> ReasonNamed(std::string_view name) { return Named<Reason>(kReasons, name); }
std::optional<Type> TypeNamed(std::string_view name) { return Named<Type>(kTypes, name); }

Type ResultType(Opcode code, const std::vector<Type>& operands, Type declared) {
  switch (const Result result = RowOf(code).result) {
    case Result::kFirst:
      return operands.empty() ? declared : operands[0];
    case Result::kSecond:
      return operands.size() < 2 ? declared : operands[1];
    case Result::kDeclared:
      return declared;
    default:
      return static_cast<Type>(result);
  }
}

BlockId Graph::AddBlock() {
  blocks.emplace_back();
  return static_cast<BlockId>(blocks.size() - 1);
}

ValueId Graph::AddParam(BlockId block, Type type) {
  return blocks[block].params.emplace_back(Add({.code = Opcode::kParam, .type = type}));
}

ValueId Graph::Add(Op op) {
  ops.push_back(std::move(op));
  return static_cast<ValueId>(ops.size() - 1);
}

ValueId Graph::Append(BlockId block, Op op) {
  return blocks[block].ops.emplace_back(Add(std::move(op)));
}

std::optional<int64_t> Graph::IntegerOf(ValueId value) const {
  const Op& op = ops[value];
  if (op.code != Opcode::kConst || !IsInteger(op.type)) return std::nullopt;
  return op.number;
}

ValueId SingleBehind(const Graph& graph, ValueId value) {
  const Op& outer = graph.ops[value];
  const bool is_fence = outer.code == Opcode::kFloatIntrinsic && outer.text == "arithmetic.fence";
  const Op& op = is_fence ? graph.ops[outer.operands[0]] : outer;
  const bool widens =
      op.code == Opcode::kFloatResize && graph.ops[op.operands[0]].type == Type::kF32;
  return widens ? op.operands[0] : kNone;
}

}  // namespace seamjit::ir
