#include "ir/passes/expand_powers.h"

#include <bit>
#include <cmath>

#include "ir/splicer.h"

namespace seamjit::ir {
namespace {

// glibc's pow is within 0.514 ULP for results between 2**-100 and 2**100. So it is correctly
// rounded unless the true power is within 0.014 ULP of a tie, which scaling the residual by this
// finds.
constexpr double kTieMargin = 1.03;
constexpr int64_t kGreatestBinade = 100;
constexpr int kMaxShortPower = 16;

struct DoubleDouble {
  ValueId high;
  ValueId low;
};

ValueId AddFma(Splicer& s, ValueId a, ValueId b, ValueId c) {
  return s.Add(Opcode::kFloatIntrinsic, {a, b, c}, "fma");
}

DoubleDouble DoubleDoubleProduct(Splicer& s, DoubleDouble a, DoubleDouble b) {
  const ValueId high = s.Add(Opcode::kFloatMul, {a.high, b.high});
  ValueId low = AddFma(s, a.high, b.high, s.Add(Opcode::kFloatNeg, {high}));
  if (a.low != kNone) low = AddFma(s, a.low, b.high, low);
  if (b.low != kNone) low = AddFma(s, a.high, b.low, low);
  return {high, low};
}

DoubleDouble Normalised(Splicer& s, DoubleDouble value) {
  const ValueId sum = s.Add(Opcode::kFloatAdd, {value.high, value.low});
  return {sum, s.Add(Opcode::kFloatSub, {value.low, s.Add(Opcode::kFloatSub, {sum, value.high})})};
}

// For the exponents that programs spell out.
std::optional<DoubleDouble> PrecisePower(Splicer& s, ValueId base, double exponent) {
  if (exponent == 0.5) {
    const ValueId root = s.Add(Opcode::kFloatIntrinsic, {base}, "sqrt");
    const ValueId residual = AddFma(s, s.Add(Opcode::kFloatNeg, {root}), root, base);
    return {{root, s.Add(Opcode::kFloatDiv, {residual, s.Add(Opcode::kFloatAdd, {root, root})})}};
  }
  if (exponent != std::floor(exponent) || exponent < 2 || exponent > kMaxShortPower) return {};
  const auto whole = static_cast<unsigned>(exponent);
  DoubleDouble power = {base, kNone};
  for (int bit = static_cast<int>(std::bit_width(whole)) - 2; bit >= 0; --bit) {
    power = DoubleDoubleProduct(s, power, power);
    if (((whole >> bit) & 1U) != 0) power = DoubleDoubleProduct(s, power, {base, kNone});
  }
  return whole == 2 ? power : Normalised(s, power);
}

// One test of the exponent's bits, where floats would need two.
ValueId HasModestSize(Splicer& s, ValueId real) {
  constexpr int64_t kFractionBits = 52;
  constexpr int64_t kExponentMask = 0x7ff;
  constexpr int64_t kBias = 1023;
  const ValueId bits = s.Add({.code = Opcode::kBitcast, .type = Type::kI64, .operands = {real}});
  const ValueId top = s.Add(Opcode::kUintShr, {bits, s.Integer(kFractionBits)});
  const ValueId exponent = s.Add(Opcode::kIntAnd, {top, s.Integer(kExponentMask)});
  const ValueId above = s.Add(Opcode::kIntSub, {exponent, s.Integer(kBias - kGreatestBinade)});
  return s.Add(Opcode::kUintLt, {above, s.Integer(2 * kGreatestBinade)});
}

}  // namespace

std::optional<double> KnownExponentOf(const Graph& graph, const Op& op) {
  if (op.code != Opcode::kCallMath || op.text != "pow" || op.number != kNearlyExactPower) return {};
  const Op& exponent = graph.ops[op.operands[1]];
  if (exponent.code != Opcode::kConst) return {};
  return std::bit_cast<double>(exponent.number);
}

void ExpandPowers(Graph& graph) {
  Splicer s(graph);
  s.Rewrite([&](ValueId id) {
    const std::optional<double> exponent = KnownExponentOf(graph, graph.ops[id]);
    if (!exponent) return true;
    graph.ops[id].number = 0;
    const Op call = graph.ops[id];
    const std::optional<DoubleDouble> power = PrecisePower(s, call.operands[0], *exponent);
    if (!power) return true;
    const ValueId nudged = AddFma(s, power->low, s.Float(kTieMargin), power->high);
    const ValueId is_clear = s.Add(Opcode::kFloatEq, {nudged, power->high});
    s.Choose(id, s.Add(Opcode::kIntAnd, {is_clear, HasModestSize(s, power->high)}), power->high,
             [&] { return s.Add(call); });
    return false;
  });
}

}  // namespace seamjit::ir
