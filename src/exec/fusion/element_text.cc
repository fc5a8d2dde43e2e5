#include "exec/fusion/element_text.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <set>

#include "exec/fusion/inner_loops.h"
#include "exec/fusion/vector_math.h"
#include "interp/error_state.h"

namespace seamjit::exec::fusion {
namespace {

using interp::In;
using interp::kFloats;
using interp::kNpBool;
using Writer = VectorWriter;
using Vectors = std::vector<Vector>;
using Rule = std::function<Element(Writer&, const Vectors&)>;
using Rules = std::map<std::string, Rule>;

bool IsSigned(Kind dtype) { return !In(dtype, interp::kUnsigned | interp::kBools); }
Vector Number(Kind dtype, int value) {
  return In(dtype, kFloats) ? Writer::Real(dtype, value) : Writer::Integer(dtype, value);
}
Vector Truth(Writer& w, const Vector& a) {
  return a.dtype == kNpBool ? a : w.Compare("ne", a, Number(a.dtype, 0));
}
Kind BitsOf(Kind real) { return real == interp::kFloat32 ? interp::kInt32 : interp::kInt64; }

Rule Instruction(const char* name) {
  return
      [name](Writer& w, const Vectors& x) { return Element{w.Binary(name, x.front(), x.back())}; };
}
Rule Plain(Vector (*write)(Writer&, const Vectors&)) {
  return [write](Writer& w, const Vectors& x) { return Element{write(w, x)}; };
}

// A NaN wins. Of two zeros the second does, as in NumPy's x86 loops.
Rule Extreme(const char* beats) {
  return [beats](Writer& w, const Vectors& x) {
    const Vector chosen = w.Select(w.Compare(beats, x[0], x[1]), x[0], x[1]);
    return Element{In(x[0].dtype, kFloats) ? w.Select(w.IsNan(x[0]), x[0], chosen) : chosen};
  };
}

Vector Clip(Writer& w, const Vectors& x) {
  const Vector raised = w.Select(w.Compare("lt", x[0], x[1]), x[1], x[0]);
  return w.Select(w.Compare("gt", raised, x[2]), x[2], raised);
}

Vector Sign(Writer& w, const Vectors& x) {
  const Kind dtype = x[0].dtype;
  const Vector zero = Number(dtype, 0);
  const Vector rest = In(dtype, kFloats) ? w.Select(w.IsNan(x[0]), x[0], zero) : zero;
  return w.Select(w.Compare("gt", x[0], zero), Number(dtype, 1),
                  w.Select(w.Compare("lt", x[0], zero), Number(dtype, -1), rest));
}

Rule Division(bool wants_remainder) {
  return [wants_remainder](Writer& w, const Vectors& x) {
    const Kind dtype = x[0].dtype;
    const Vector zero = Number(dtype, 0);
    Vector refused = w.Compare("eq", x[1], zero);
    if (IsSigned(dtype)) {
      const Vector least = Writer::Integer(dtype, static_cast<int64_t>(MinOf(dtype)));
      refused = w.Or(refused,
                     w.And(w.Compare("eq", x[1], Number(dtype, -1)), w.Compare("eq", x[0], least)));
    }
    const Vector divisor = w.Select(refused, Number(dtype, 1), x[1]);
    const Vector quotient = w.Binary(IsSigned(dtype) ? "sdiv" : "udiv", x[0], divisor);
    const Vector remainder = w.Binary("sub", x[0], w.Binary("mul", quotient, divisor));
    if (!IsSigned(dtype)) return Element{wants_remainder ? remainder : quotient, refused};
    const Vector rounded_up =
        w.And(Truth(w, remainder), w.Compare("lt", w.Binary("xor", remainder, divisor), zero));
    return Element{wants_remainder
                       ? w.Binary("add", remainder, w.Select(rounded_up, divisor, zero))
                       : w.Binary("add", quotient, w.Convert("sext", rounded_up, dtype)),
                   refused};
  };
}

Rule Shift(bool left) {
  return [left](Writer& w, const Vectors& x) {
    const Kind dtype = x[0].dtype;
    const Vector most = Number(dtype, (8 * InfoOf(dtype).size) - 1);
    const Vector in_range = w.Compare("eq", w.And(x[1], w.Not(most)), Number(dtype, 0));
    const Vector count = w.Select(in_range, x[1], most);
    if (!left && IsSigned(dtype)) return Element{w.Binary("ashr", x[0], count)};
    return Element{
        w.Select(in_range, w.Binary(left ? "shl" : "lshr", x[0], count), Number(dtype, 0))};
  };
}

Rule Scaling(bool to_radians) {
  return [to_radians](Writer& w, const Vectors& x) {
    const auto factor = [&](auto pi) -> double { return to_radians ? pi / 180 : 180 / pi; };
    const Kind dtype = x[0].dtype;
    const double value =
        dtype == interp::kFloat32 ? factor(std::numbers::pi_v<float>) : factor(std::numbers::pi);
    return Element{w.Binary("fmul", x[0], Writer::Real(dtype, value))};
  };
}

Rules CommonRules() {
  Rules rules = {
      {"maximum", Extreme("gt")},
      {"minimum", Extreme("lt")},
      {"positive", Plain([](Writer&, const Vectors& x) { return x[0]; })},
      {"where", Plain([](Writer& w, const Vectors& x) { return w.Select(x[0], x[1], x[2]); })},
      {"logical_not", Plain([](Writer& w, const Vectors& x) { return w.Not(Truth(w, x[0])); })},
      {"require", [](Writer& w, const Vectors& x) { return Element{x[0], w.Not(x[1])}; }},
  };
  for (const auto& [name, predicate] : {std::pair{"less", "lt"},
                                        {"less_equal", "le"},
                                        {"greater", "gt"},
                                        {"greater_equal", "ge"},
                                        {"equal", "eq"},
                                        {"not_equal", "ne"}}) {
    rules[name] = [predicate = predicate](Writer& w, const Vectors& x) {
      return Element{w.Compare(predicate, x[0], x[1])};
    };
  }
  for (const std::string name : {"and", "or", "xor"}) {
    rules["logical_" + name] = [name](Writer& w, const Vectors& x) {
      const Vector first = Truth(w, x[0]);
      return Element{w.Binary(name, first, Truth(w, x[1]))};
    };
  }
  return rules;
}

Rules FloatRules() {
  Rules rules = {
      {"add", Instruction("fadd")},
      {"subtract", Instruction("fsub")},
      {"multiply", Instruction("fmul")},
      {"square", Instruction("fmul")},
      {"divide", Instruction("fdiv")},
      {"sign", Plain(Sign)},
      {"radians", Scaling(true)},
      {"deg2rad", Scaling(true)},
      {"degrees", Scaling(false)},
      {"rad2deg", Scaling(false)},
      {"reciprocal", Plain([](Writer& w, const Vectors& x) {
         return w.Binary("fdiv", Number(x[0].dtype, 1), x[0]);
       })},
      {"negative", Plain([](Writer& w, const Vectors& x) {
         return Vector{w.Compute("fneg ", w.Typed(x[0])), x[0].dtype};
       })},
      {"absolute", Plain([](Writer& w, const Vectors& x) { return w.Intrinsic("fabs", x); })},
      {"isnan", Plain([](Writer& w, const Vectors& x) { return w.IsNan(x[0]); })},
      {"isinf", Plain([](Writer& w, const Vectors& x) { return w.IsInfinite(x[0]); })},
      {"isfinite", Plain([](Writer& w, const Vectors& x) { return w.IsFinite(x[0]); })},
      {"clip", [](Writer& w,
                  const Vectors& x) { return Element{Clip(w, x), w.Compare("uno", x[1], x[2])}; }},
  };
  for (const char* name : {"sqrt", "fabs", "floor", "ceil", "trunc", "rint", "copysign"}) {
    rules[name] = [name](Writer& w, const Vectors& x) { return Element{w.Intrinsic(name, x)}; };
  }
  rules.merge(CommonRules());
  return rules;
}

Rules BoolRules() {
  Rules rules = {{"add", Instruction("or")},
                 {"multiply", Instruction("and")},
                 {"bitwise_and", Instruction("and")},
                 {"bitwise_or", Instruction("or")},
                 {"bitwise_xor", Instruction("xor")},
                 {"invert", Plain([](Writer& w, const Vectors& x) { return w.Not(x[0]); })}};
  rules.merge(CommonRules());
  return rules;
}

Rules IntegerRules() {
  Rules rules = {
      {"add", Instruction("add")},
      {"subtract", Instruction("sub")},
      {"multiply", Instruction("mul")},
      {"square", Instruction("mul")},
      {"floor_divide", Division(false)},
      {"remainder", Division(true)},
      {"left_shift", Shift(true)},
      {"right_shift", Shift(false)},
      {"sign", Plain(Sign)},
      {"clip", Plain(Clip)},
      {"negative", Plain([](Writer& w, const Vectors& x) {
         return w.Binary("sub", Number(x[0].dtype, 0), x[0]);
       })},
      {"absolute", Plain([](Writer& w, const Vectors& x) {
         const Vector zero = Number(x[0].dtype, 0);
         const Vector is_negative = w.Compare("lt", x[0], zero);
         return w.Select(is_negative, w.Binary("sub", zero, x[0]), x[0]);
       })},
  };
  rules.merge(BoolRules());
  return rules;
}

const Rules& RulesFor(Kind dtype) {
  static const Rules for_floats = FloatRules();
  static const Rules for_bools = BoolRules();
  static const Rules for_integers = IntegerRules();
  if (In(dtype, kFloats)) return for_floats;
  return dtype == kNpBool ? for_bools : for_integers;
}

Element Cast(Writer& w, const Vector& value, Kind to) {
  const Kind from = value.dtype;
  const int growth = InfoOf(to).size - (from == kNpBool ? 0 : InfoOf(from).size);
  if (to == kNpBool) return {Truth(w, value)};
  if (In(from, kFloats) && In(to, kFloats))
    return {w.Convert(growth > 0 ? "fpext" : "fptrunc", value, to)};
  if (In(to, kFloats)) return {w.Convert(IsSigned(from) ? "sitofp" : "uitofp", value, to)};
  if (!In(from, kFloats)) {
    if (growth == 0) return {{value.name, to}};
    const char* extension = IsSigned(from) ? "sext" : "zext";
    return {w.Convert(growth < 0 ? "trunc" : extension, value, to)};
  }
  // What a float out of range becomes depends on the machine.
  const Vector fits =
      w.And(w.Compare("gt", value, Writer::Real(from, static_cast<double>(MinOf(to) - 1))),
            w.Compare("lt", value, Writer::Real(from, static_cast<double>(MaxOf(to) + 1))));
  return {w.Convert(IsSigned(to) ? "fptosi" : "fptoui", w.Select(fits, value, Number(from, 0)), to),
          w.Not(fits)};
}

}  // namespace

bool CanFuse(const std::string& operation, Kind dtype) {
  if (In(dtype, interp::kComplexes)) return false;
  return operation == "cast" || RulesFor(dtype).contains(operation) ||
         HasVectorMath(operation, dtype);
}

bool MayWarn(const std::string& operation, Kind operand, Kind result) {
  static const std::set<std::string> arithmetic = {"add",    "subtract", "multiply",
                                                   "square", "divide",   "reciprocal",
                                                   "sqrt",   "degrees",  "rad2deg"};
  if (operation == "cast") return operand == interp::kFloat64 && result == interp::kFloat32;
  return In(result, kFloats) && (arithmetic.contains(operation) ||
                                 HasVectorMath(operation, result) || IsInnerLoop(operation));
}

bool MayRefuse(const std::string& operation, Kind operand, Kind result) {
  if (operation == "cast") return In(operand, kFloats) && !In(result, kFloats | interp::kBools);
  if (operation == "clip") return In(result, kFloats);
  return operation == "require" || operation == "floor_divide" || operation == "remainder";
}

bool KeepsNonFinite(const std::string& operation, size_t operand) {
  static const std::set<std::string> keepers = {"add",  "subtract", "multiply", "square",
                                                "sqrt", "negative", "absolute", "cast",
                                                "sin",  "cos",      "log"};
  return keepers.contains(operation) || (operation == "divide" && operand == 0);
}

Element WriteElement(VectorWriter& writer, const std::string& operation, Kind dtype,
                     const Vectors& operands) {
  if (operation == "cast") return Cast(writer, operands[0], dtype);
  if (IsInnerLoop(operation)) return {CallInnerLoop(writer, operation, operands)};
  const Rules& rules = RulesFor(operands.back().dtype);
  const auto rule = rules.find(operation);
  return rule != rules.end() ? rule->second(writer, operands)
                             : Element{CallVectorMath(writer, operation, operands)};
}

std::vector<ErrorLanes> WriteErrors(VectorWriter& w, const std::string& operation,
                                    const Vectors& operands, const Vector& result) {
  const Vector had_no_nan = w.Compare("ord", operands.front(), operands.back());
  const Vector invalid = w.And(had_no_nan, w.IsNan(result));
  Vector infinite = w.IsInfinite(result);
  for (const Vector& operand : operands) infinite = w.And(infinite, w.IsFinite(operand));
  // Only its own ufunc can say which error an infinity is.
  if (IsInnerLoop(operation))
    return {{interp::kInvalidError, invalid},
            {interp::kDivideError | interp::kOverflowError, infinite}};
  if (operation.starts_with("log") || operation == "arctanh") {
    return {{interp::kInvalidError, invalid}, {interp::kDivideError, infinite}};
  }
  if (operation != "divide" && operation != "reciprocal" && operation != "power") {
    return {{interp::kInvalidError, invalid}, {interp::kOverflowError, infinite}};
  }
  const Vector& divisor = operation == "divide" ? operands[1] : operands[0];
  const Vector is_pole = w.Compare("eq", divisor, Number(divisor.dtype, 0));
  const Vector divided_by_zero = w.And(infinite, is_pole);
  return {{interp::kInvalidError, invalid},
          {interp::kDivideError, divided_by_zero},
          {interp::kOverflowError, w.And(infinite, w.Not(is_pole))}};
}

Vector IsSignallingNan(VectorWriter& w, const Vector& value) {
  const Kind bits = BitsOf(value.dtype);
  const Vector quiet =
      w.And(w.Convert("bitcast", value, bits),
            Writer::Integer(bits, int64_t{1} << (bits == interp::kInt32 ? 22 : 51)));
  const Vector is_loud = w.Compare("eq", quiet, Number(bits, 0));
  return w.And(is_loud, w.IsNan(value));
}

int CostOf(const std::string& operation, Kind dtype) {
  static const std::set<std::string> slow = {"divide",       "reciprocal", "sqrt",
                                             "floor_divide", "remainder",  "gather"};
  if (HasVectorMath(operation, dtype) || IsInnerLoop(operation)) return 20;
  return slow.contains(operation) ? 4 : 1;
}

interp::Word IdentityOf(const std::string& reduction, Kind dtype) {
  const bool is_maximum = reduction == "maximum";
  const bool is_extreme = is_maximum || reduction == "minimum";
  const int unit = reduction == "multiply" ? 1 : 0;
  if (!In(dtype, kFloats)) {
    return {.integer =
                is_extreme ? static_cast<int64_t>(is_maximum ? MinOf(dtype) : MaxOf(dtype)) : unit};
  }
  const float value =
      is_extreme ? std::copysign(INFINITY, is_maximum ? -1.0F : 1.0F) : static_cast<float>(unit);
  return dtype == interp::kFloat32 ? interp::Word{.single = value} : interp::Word{.real = value};
}

Vector Identity(const std::string& reduction, Kind dtype) {
  const interp::Word identity = IdentityOf(reduction, dtype);
  if (!In(dtype, kFloats)) return Writer::Integer(dtype, identity.integer);
  return Writer::Real(dtype, dtype == interp::kFloat32 ? identity.single : identity.real);
}

}  // namespace seamjit::exec::fusion
