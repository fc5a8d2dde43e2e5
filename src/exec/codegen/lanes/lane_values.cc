#include "exec/codegen/lanes/lane_values.h"

#include <utility>

#include "exec/codegen/vector_library.h"

namespace seamjit::exec {

using ir::Opcode;
using ir::Type;
using ir::ValueId;

LaneValues::LaneValues(const LaneContext& context, std::vector<std::string> params,
                       std::string give_up)
    : context_(context),
      plan_(context.plan),
      loop_(context.plan.loop),
      text_(context.text),
      params_(std::move(params)),
      give_up_(std::move(give_up)) {}

std::string LaneValues::VectorOf(std::string_view element) const {
  return Concat("<", plan_.lanes, " x ", element, ">");
}

std::string LaneValues::TypeOf(Type type, bool is_vector) const {
  return is_vector ? VectorOf(LlvmType(type)) : std::string(LlvmType(type));
}

std::string LaneValues::Splat(Type type, const std::string& scalar) {
  const std::string vector = TypeOf(type);
  const std::string first =
      text_.Compute("insertelement ", vector, " poison, ", LlvmType(type), " ", scalar, ", i32 0");
  return text_.Compute("shufflevector ", vector, " ", first, ", ", vector, " poison, ",
                       VectorOf("i32"), " zeroinitializer");
}

std::string LaneValues::Extract(Type type, const std::string& vector, int lane) {
  return text_.Compute("extractelement ", TypeOf(type), " ", vector, ", i32 ", lane);
}

std::string LaneValues::Assemble(std::string_view element, const std::vector<std::string>& lanes) {
  std::string vector = "poison";
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    vector = text_.Compute("insertelement ", VectorOf(element), " ", vector, ", ", element, " ",
                           lanes[lane], ", i32 ", lane);
  }
  return vector;
}

std::string LaneValues::Bits(const std::string& mask) {
  return text_.Compute("bitcast ", TypeOf(Type::kBool), " ", mask, " to i", plan_.lanes);
}

std::string LaneValues::Lane(ValueId id, int lane) {
  const std::pair key(id, plan_.shapes[id].IsUniform() ? 0 : lane);
  if (!lanes_.contains(key)) lanes_.emplace(key, NewLane(id, key.second));
  return lanes_.at(key);
}

std::string LaneValues::Vector(ValueId id) {
  if (!vectors_.contains(id)) vectors_.emplace(id, NewVector(id));
  return vectors_.at(id);
}

std::string LaneValues::NewLane(ValueId id, int lane) {
  const ir::Op& op = loop_[id];
  const LaneShape& shape = plan_.shapes[id];
  if (op.code == Opcode::kConst) return LlvmValue(loop_.body, id);
  if (op.code == Opcode::kInput) {
    return text_.Compute("freeze ",
                         LlvmTypedValue(context_.graph, static_cast<ValueId>(op.number)));
  }
  if (shape.form == LaneShape::kLinear && lane > 0) {
    const std::string first = Lane(id, 0);
    return op.type == Type::kPtr
               ? text_.Compute("getelementptr i8, ptr ", first, ", i64 ", lane * shape.step)
               : text_.Compute("add i64 ", first, ", ", lane * shape.step);
  }
  if (id < loop_.param_count()) return lane == 0 ? params_[id] : Lane(loop_.next[id], lane - 1);
  if (op.code == Opcode::kParam && shape.form == LaneShape::kLinear) {
    CheckBefore(id);
    return lanes_.at({id, 0});
  }
  const bool is_scalar = shape.form == LaneShape::kLinear || shape.form == LaneShape::kSerial;
  if (op.code == Opcode::kArrayLoad && is_scalar) return Load(id, /*is_vector=*/false);
  // An address is cheaper to work out in each lane.
  const bool is_address = op.code == Opcode::kPtrAdd || op.code == Opcode::kIntMulExact;
  if (!is_scalar && !is_address) return Extract(op.type, Vector(id), lane);
  std::vector<std::string> operands;
  for (size_t i = 0; i < (WrappingForm(op.code) != op.code ? 2 : op.operands.size()); ++i) {
    operands.push_back(Lane(op.operands[i], lane));
  }
  return Apply(op, operands, /*is_vector=*/false);
}

std::string LaneValues::NewVector(ValueId id) {
  const ir::Op& op = loop_[id];
  const LaneShape& shape = plan_.shapes[id];
  if (shape.IsUniform()) return Splat(op.type, Lane(id, 0));
  std::vector<std::string> parts;
  if (shape.form == LaneShape::kLinear && op.type == Type::kI64) {
    for (int lane = 0; lane < plan_.lanes; ++lane) parts.push_back(Concat(lane * shape.step));
    const std::string first = Splat(op.type, Lane(id, 0));
    return text_.Compute("add ", TypeOf(op.type), " ", first, ", ", Assemble("i64", parts));
  }
  if (shape.form == LaneShape::kLinear || shape.form == LaneShape::kSerial) {
    for (int lane = 0; lane < plan_.lanes; ++lane) parts.push_back(Lane(id, lane));
    return Assemble(LlvmType(op.type), parts);
  }
  if (id < loop_.param_count()) return params_[id];
  if (op.code == Opcode::kParam) {
    CheckBefore(id);
    return vectors_.at(id);
  }
  if (op.code == Opcode::kArrayLoad) return Load(id, /*is_vector=*/true);
  if (op.code == Opcode::kCallMath) return Call(id);
  if (std::string converted = ConvertSmall(op); !converted.empty()) return converted;
  for (size_t i = 0; i < (WrappingForm(op.code) != op.code ? 2 : op.operands.size()); ++i) {
    parts.push_back(Vector(op.operands[i]));
  }
  if (op.code == Opcode::kIntMulChecked && op.type == Type::kI64) {
    // Its check keeps both factors within 32 bits, for which there is an instruction.
    const Scalar half = InMemory("i32");
    const Scalar whole = InRegister(op.type);
    for (std::string& part : parts)
      part = Resize(Resize(part, whole, half, true), half, whole, true);
  }
  if (shape.form == LaneShape::kExtreme && op.code == Opcode::kSelect && ir::IsFloat(op.type)) {
    // The two zeros tie, and only the order of the passes could choose between them.
    const std::string bits = VectorOf(Concat("i", BitWidth(op.type)));
    const auto as_bits = [&](const std::string& value) {
      return text_.Compute("bitcast ", TypeOf(op.type), " ", value, " to ", bits);
    };
    const std::string zero = as_bits(Splat(op.type, "-0.0"));
    Require(text_.Compute("icmp ne ", bits, " ", as_bits(parts[1]), ", ", zero), true,
            loop_.always);
  }
  return Apply(op, parts, /*is_vector=*/true);
}

std::string LaneValues::Intrinsic(std::string_view name, Type type,
                                  const std::vector<std::string>& operands, bool is_vector) {
  const std::string llvm = TypeOf(type, is_vector);
  const std::string full =
      Concat("llvm.", name, ".", is_vector ? Concat("v", plan_.lanes) : "", "f", BitWidth(type));
  std::string parameters;
  std::string arguments;
  for (const std::string& operand : operands) {
    const std::string parameter = Concat(parameters.empty() ? "" : ", ", llvm);
    parameters += parameter;
    arguments += Concat(parameter, " ", operand);
  }
  context_.module.Declare(llvm, full, parameters);
  return text_.Compute("call ", llvm, " @", full, "(", arguments, ")");
}

std::string LaneValues::Resize(const std::string& value, const Scalar& from, const Scalar& to,
                               bool is_vector) {
  if (from.llvm == to.llvm) return value;
  const auto type = [&](const Scalar& scalar) {
    return is_vector ? VectorOf(scalar.llvm) : std::string(scalar.llvm);
  };
  return text_.Compute(CastInstruction(from, to), " ", type(from), " ", value, " to ", type(to));
}

std::string LaneValues::Apply(const ir::Op& op, const std::vector<std::string>& operands,
                              bool is_vector) {
  const Type from = loop_[op.operands[0]].type;
  const std::string given = TypeOf(from, is_vector);
  const std::string result = TypeOf(op.type, is_vector);
  const auto constant = [&](const std::string& text) {
    return is_vector ? Splat(from, text) : text;
  };
  switch (op.code) {
    case Opcode::kSelect:
      return text_.Compute("select ", given, " ", operands[0], ", ", result, " ", operands[1], ", ",
                           result, " ", operands[2]);
    case Opcode::kPtrAdd:
      return text_.Compute("getelementptr i8, ", given, " ", operands[0], ", ",
                           TypeOf(Type::kI64, is_vector), " ", operands[1]);
    case Opcode::kIntResize:
    case Opcode::kUintResize:
    case Opcode::kFloatResize:
    case Opcode::kBitcast:
      return Resize(operands[0], InRegister(from, op.code == Opcode::kIntResize),
                    InRegister(op.type), is_vector);
    case Opcode::kFloatIntrinsic:
      return Intrinsic(op.text, op.type, operands, is_vector);
    case Opcode::kFloatIsFinite: {
      const std::string size = Intrinsic("fabs", from, operands, is_vector);
      return text_.Compute("fcmp olt ", given, " ", size, ", ", constant("0x7FF0000000000000"));
    }
    default:
      break;
  }
  std::string name = "%" + text_.NewName();
  const std::string lines =
      ExpandPattern(PlainPattern(WrappingForm(op.code)).value_or(""), [&](char letter) {
        if (letter == 'r') return name;
        if (letter == 'm') return constant(Concat(BitWidth(from) - 1));
        if (letter == 'd' || letter == 't') return letter == 'd' ? result : given;
        return operands.at(letter - '0');
      });
  text_.lines += lines;
  return name;
}

// AVX2 has no conversions for 64-bit integers. Near 1.5 * 2^52, a double's low bits are one.
std::string LaneValues::ConvertSmall(const ir::Op& op) {
  const bool to_float = op.code == Opcode::kIntToFloat;
  if ((!to_float && op.code != Opcode::kFloatToInt) || RegisterBytes() != 32) return "";
  const ir::Op& source = loop_[op.operands[0]];
  if (to_float &&
      (source.type != Type::kI64 || (source.code == Opcode::kArrayLoad && source.text != "i64")))
    return "";
  const std::string reals = TypeOf(Type::kF64);
  const std::string integers = TypeOf(Type::kI64);
  const Scalar real = InRegister(Type::kF64);
  const Scalar integer = InRegister(Type::kI64);
  const std::string pivot = Splat(Type::kF64, "0x4338000000000000");
  const std::string pivot_bits = Resize(pivot, real, integer, true);
  std::string value = Vector(op.operands[0]);
  if (to_float) {
    RequireWithin(op.operands[0], 50, loop_.always);
    value =
        Resize(text_.Compute("add ", integers, " ", value, ", ", pivot_bits), integer, real, true);
    return Resize(text_.Compute("fsub ", reals, " ", value, ", ", pivot), real, InRegister(op.type),
                  true);
  }
  value =
      Intrinsic("trunc", Type::kF64, {Resize(value, InRegister(source.type), real, true)}, true);
  const std::string size = Intrinsic("fabs", Type::kF64, {value}, true);
  Require(text_.Compute("fcmp olt ", reals, " ", size, ", ", Splat(Type::kF64, "1.0e15")), true,
          loop_.always);
  value = Resize(text_.Compute("fadd ", reals, " ", value, ", ", pivot), real, integer, true);
  return text_.Compute("sub ", integers, " ", value, ", ", pivot_bits);
}

// A loop over the lanes that need the call, which has no branch to guess for each.
std::string LaneValues::Call(ValueId id) {
  const ir::Op& op = loop_[id];
  std::vector<std::string> vectors;
  for (const ValueId operand : op.operands) vectors.push_back(Vector(operand));
  CheckBefore(id);
  const std::string bits = Concat("i", plan_.lanes);
  const std::string all = text_.Compute("zext ", bits, " ", Bits(vectors.back()), " to i64");
  vectors.pop_back();
  const std::string type = TypeOf(op.type);
  const auto form = VectorFormOf(op.text);
  if (form && form->scalar == op.text && form->lanes == plan_.lanes) {
    const bool is_binary = vectors.size() == 2;
    context_.module.Declare(type, form->vector, is_binary ? Concat(type, ", ", type) : type,
                            "willreturn memory(none)");
    return text_.Compute("call ", type, " @", form->vector, "(", type, " ", vectors[0],
                         is_binary ? Concat(", ", type, " ", vectors[1]) : "", ")");
  }
  const std::string before = text_.label;
  const std::string name = text_.NewName();
  text_.Line("br i1 ", text_.Compute("icmp eq i64 ", all, ", 0"), ", label %", name,
             ".done, label %", name, ".some", op.number != 0 ? context_.module.RarelyTakes(1) : "");
  text_.Start(name + ".some");
  std::vector<std::string> slots;
  for (size_t i = 0; i < vectors.size(); ++i) {
    const std::string argument = TypeOf(loop_[op.operands[i]].type);
    slots.push_back(text_.Variable(argument));
    text_.Line("store ", argument, " ", vectors[i], ", ptr ", slots[i]);
  }
  const std::string results = text_.Variable(type);
  text_.Line("store ", type, " zeroinitializer, ptr ", results);
  text_.Line("br label %", name);
  text_.Start(name);
  const std::string left =
      text_.Compute("phi i64 [", all, ", %", name, ".some], [%", name, ".rest, %", name, "]");
  context_.module.Declare("i64", "llvm.cttz.i64", "i64, i1");
  const std::string lane = text_.Compute("call i64 @llvm.cttz.i64(i64 ", left, ", i1 true)");
  const auto in_lane = [&](std::string_view element, const std::string& slot) {
    return text_.Compute("getelementptr ", element, ", ptr ", slot, ", i64 ", lane);
  };
  std::string parameters;
  std::string arguments;
  for (size_t i = 0; i < slots.size(); ++i) {
    const std::string_view element = LlvmType(loop_[op.operands[i]].type);
    const std::string parameter = Concat(i == 0 ? "" : ", ", element);
    parameters += parameter;
    arguments += Concat(parameter, " ",
                        text_.Compute("load ", element, ", ptr ", in_lane(element, slots[i])));
  }
  const std::string_view element = LlvmType(op.type);
  context_.module.Declare(element, op.text, parameters, kMathAttributes);
  const std::string result = text_.Compute("call ", element, " @", op.text, "(", arguments, ")");
  text_.Line("store ", element, " ", result, ", ptr ", in_lane(element, results));
  text_.Line("%", name, ".rest = and i64 ", left, ", ", text_.Compute("sub i64 ", left, ", 1"));
  text_.Line("br i1 ", text_.Compute("icmp eq i64 %", name, ".rest, 0"), ", label %", name,
             ".made, label %", name, context_.module.StaysRolled());
  text_.Start(name + ".made");
  const std::string made = text_.Compute("load ", type, ", ptr ", results);
  text_.Line("br label %", name, ".done");
  text_.Start(name + ".done");
  return text_.Compute("phi ", type, " [zeroinitializer, %", before, "], [", made, ", %", name,
                       ".made]");
}

}  // namespace seamjit::exec
