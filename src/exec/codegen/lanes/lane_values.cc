#include "exec/codegen/lanes/lane_values.h"

#include "exec/codegen/lanes/lane_columns.h"
#include "exec/codegen/lanes/undo_log.h"

#include "exec/fusion/vector_math.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "exec/fusion/vector_writer.h"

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
  if ((!to_float && op.code != Opcode::kFloatToInt) || fusion::RegisterBytes() != 32) return "";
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
  const auto form = fusion::VectorFormOf(op.text);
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

void LaneValues::Require(const std::string& condition, bool is_vector, ValueId mask) {
  std::string holds = condition;
  if (mask != loop_.always) {
    if (!is_vector && !plan_.shapes[mask].IsUniform()) {
      holds = Splat(Type::kBool, holds);
      is_vector = true;
    }
    const std::string type = TypeOf(Type::kBool, is_vector);
    const std::string reached = is_vector ? Vector(mask) : Lane(mask, 0);
    const std::string yes = is_vector ? Vector(loop_.always) : "true";
    holds =
        text_.Compute("select ", type, " ", reached, ", ", type, " ", holds, ", ", type, " ", yes);
  }
  std::string& all = required_[is_vector ? 1 : 0];
  all = all.empty() ? holds
                    : text_.Compute("and ", TypeOf(Type::kBool, is_vector), " ", all, ", ", holds);
}

// That the integer needs no more than `bits` bits beside its sign.
void LaneValues::RequireWithin(ValueId id, int bits, ValueId mask) {
  const bool is_vector = plan_.shapes[id].form != LaneShape::kLinear;
  // The first lane of a linear value leaves room for the steps.
  const int64_t limit = (int64_t{1} << bits) - (is_vector ? 0 : kMaxLaneStep * plan_.lanes);
  const auto constant = [&](int64_t value) {
    return is_vector ? Splat(Type::kI64, Concat(value)) : Concat(value);
  };
  const std::string type = TypeOf(Type::kI64, is_vector);
  const std::string value = is_vector ? Vector(id) : Lane(id, 0);
  const std::string shifted = text_.Compute("add ", type, " ", value, ", ", constant(limit));
  Require(text_.Compute("icmp ult ", type, " ", shifted, ", ", constant(2 * limit)), is_vector,
          mask);
}

// Some conditions hold in every lane if they hold in the first and the last.
bool LaneValues::RequireAtEnds(const ir::Op& condition, ValueId mask) {
  if (!plan_.shapes[mask].IsUniform()) return false;
  const int last = plan_.lanes - 1;
  const auto require_in = [&](int lane) {
    std::vector<std::string> operands;
    for (const ValueId operand : condition.operands) operands.push_back(Lane(operand, lane));
    Require(Apply(condition, operands, false), false, mask);
  };
  if (condition.code == Opcode::kFloatIsFinite) {
    // A sum that has overflowed never recovers.
    const ir::Op& sum = loop_[condition.operands[0]];
    if (sum.code != Opcode::kFloatAdd && sum.code != Opcode::kFloatSub) return false;
    const ValueId total = sum.operands[0];
    if (total >= loop_.param_count() || loop_.next[total] != condition.operands[0]) return false;
    require_in(last);
    return true;
  }
  const bool is_signed = condition.code == Opcode::kIntLt || condition.code == Opcode::kIntLe;
  if (!is_signed && condition.code != Opcode::kUintLt && condition.code != Opcode::kUintLe)
    return false;
  if (!std::ranges::all_of(condition.operands, [&](ValueId id) {
        return plan_.shapes[id].form == LaneShape::kLinear;
      })) {
    return false;
  }
  for (const ValueId id : condition.operands) {
    const int64_t step = plan_.shapes[id].step;
    if (step == 0) continue;
    const std::string low = Lane(id, step > 0 ? 0 : last);
    const std::string high = Lane(id, step > 0 ? last : 0);
    Require(text_.Compute("icmp ", is_signed ? "slt" : "ult", " i64 ", low, ", ", high), false,
            mask);
  }
  const bool closes =
      plan_.shapes[condition.operands[0]].step > plan_.shapes[condition.operands[1]].step;
  require_in(closes ? last : 0);
  return true;
}

void LaneValues::SpendFuel(ValueId id) {
  const std::string asked = Lane(loop_[id].operands[0], 0);
  context_.module.Declare("i64", "llvm.umin.i64", "i64, i64");
  const std::string cost =
      text_.Compute("call i64 @llvm.umin.i64(i64 ", asked, ", i64 ", kFuelOverdraft / 8, ")");
  const std::string fuel = text_.Compute("load i64, ptr %fuel");
  text_.Line("store i64 ", text_.Compute("sub i64 ", fuel, ", ", cost), ", ptr %fuel");
  const bool is_first =
      std::none_of(loop_.body.ops.begin(), loop_.body.ops.begin() + id, [](const ir::Op& op) {
        return op.code == Opcode::kSafepoint || op.code == Opcode::kLoopEntry;
      });
  Require(text_.Compute("icmp sgt i64 ", fuel, ", ", is_first ? 0 : -kFuelOverdraft), false,
          loop_.always);
}

// Gives a variable that counts lanes at work, less the number that pays. Once that is well below
// zero, the scalar loop gets a turn.
std::string LaneValues::RequireBusyLanes() {
  constexpr int kLeast = -64;
  constexpr int kMost = 256;
  std::string variable = text_.Variable("i64");
  text_.variables += Concat("  store i64 0, ptr ", variable, "\n");
  const std::string balance = text_.Compute("load i64, ptr ", variable);
  const std::string is_busy = text_.Compute("icmp sge i64 ", balance, ", ", kLeast);
  context_.module.Declare("i64", "llvm.smin.i64", "i64, i64");
  const std::string capped =
      text_.Compute("call i64 @llvm.smin.i64(i64 ", balance, ", i64 ", kMost, ")");
  text_.Line("store i64 ", text_.Compute("select i1 ", is_busy, ", i64 ", capped, ", i64 0"),
             ", ptr ", variable);
  Require(is_busy, false, loop_.always);
  return variable;
}

void LaneValues::CountBusyLanes(const std::string& variable, const std::string& mask) {
  context_.module.Declare("i64", "llvm.ctpop.i64", "i64");
  const std::string bits = text_.Compute("zext i", plan_.lanes, " ", Bits(mask), " to i64");
  const std::string busy = text_.Compute("call i64 @llvm.ctpop.i64(i64 ", bits, ")");
  const std::string change = text_.Compute("sub i64 ", busy, ", ", plan_.lanes * 5 / 8);
  const std::string balance = text_.Compute("load i64, ptr ", variable);
  text_.Line("store i64 ", text_.Compute("add i64 ", balance, ", ", change), ", ptr ", variable);
}

void LaneValues::RunInnerLoop(const ir::InnerLoop& inner) {
  const auto is_linear = [&](ValueId id) { return plan_.shapes[id].form == LaneShape::kLinear; };
  const auto value_for = [&](ValueId param, ValueId id) {
    return is_linear(param) ? Lane(id, 0) : Vector(id);
  };
  for (const ValueId used : loop_[inner.entry].operands) value_for(used, used);
  std::vector<std::string> firsts;
  for (const ValueId param : inner.params)
    firsts.push_back(value_for(param, loop_[param].operands[0]));
  const std::string balance = is_linear(inner.again) ? "" : RequireBusyLanes();
  GiveUpUnlessMet();
  // An earlier pass may have stored.
  if (log_ != nullptr) give_up_ = undo_;
  const std::string name = text_.NewName();
  const std::string before = text_.label;
  text_.Line("br label %", name);
  text_.Start(name);
  for (size_t i = 0; i < firsts.size(); ++i) {
    const ValueId param = inner.params[i];
    (is_linear(param) ? lanes_[{param, 0}] : vectors_[param]) =
        text_.Compute("phi ", TypeOf(loop_[param].type, !is_linear(param)), " [", firsts[i], ", %",
                      before, "], [%", name, ".next", i, ", %", name, ".latch]");
  }
  const std::string again =
      is_linear(inner.again)
          ? Lane(inner.again, 0)
          : text_.Compute("icmp ne i", plan_.lanes, " ", Bits(Vector(inner.again)), ", 0");
  GiveUpUnlessMet();
  text_.Line("br i1 ", again, ", label %", name, ".body, label %", name, ".done");
  text_.Start(name + ".body");
  // What the body computes is out of reach after it.
  auto outside = std::pair(lanes_, vectors_);
  if (!balance.empty()) CountBusyLanes(balance, Vector(inner.again));
  CheckBefore(inner.end);
  for (size_t i = 0; i < firsts.size(); ++i) {
    const ValueId param = inner.params[i];
    const std::string type = TypeOf(loop_[param].type, !is_linear(param));
    const std::string next = value_for(param, inner.next[i]);
    text_.Line("%", name, ".next", i, " = bitcast ", type, " ", next, " to ", type);
  }
  GiveUpUnlessMet();
  std::tie(lanes_, vectors_) = std::move(outside);
  text_.Line("br label %", name, ".latch");
  text_.Start(name + ".latch");
  text_.Line("br label %", name, inner.trips ? "" : context_.module.StaysRolled());
  text_.Start(name + ".done");
}

// It may fail where the scalar op would not.
void LaneValues::Check(ValueId id) {
  const ir::Op& op = loop_[id];
  if (op.code == Opcode::kSafepoint) return SpendFuel(id);
  if (op.code == Opcode::kLoopEntry) return RunInnerLoop(*loop_.InnerOf(id + 1));
  const ValueId mask = op.operands.back();
  const ValueId first = op.operands[0];
  if (op.code == Opcode::kGuard) {
    if (plan_.shapes[first].IsUniform()) return Require(Lane(first, 0), false, mask);
    if (!RequireAtEnds(loop_[first], mask)) Require(Vector(first), true, mask);
  } else if (plan_.shapes[id].form == LaneShape::kSum) {
    RequireWithin(id, 56, mask);
  } else {
    const int bits = op.code == Opcode::kIntMulChecked ? 31 : 61;
    RequireWithin(first, bits, mask);
    RequireWithin(op.operands[1], bits, mask);
  }
}

void LaneValues::CheckBefore(ValueId id) {
  while (unchecked_ < id) {
    const ValueId check = unchecked_++;
    const ir::Op& op = loop_[check];
    if (ir::HasEffect(op, ir::kExits) && !CanWait(loop_, check)) Check(check);
    if (log_ != nullptr) AccessInOrder(check);
  }
  GiveUpUnlessMet();
}

void LaneValues::GiveUpUnlessMet() {
  for (const int is_vector : {0, 1}) {
    std::string met = std::exchange(required_[is_vector], "");
    if (met.empty()) continue;
    if (is_vector != 0) met = text_.Compute("icmp eq i", plan_.lanes, " ", Bits(met), ", -1");
    const std::string label = text_.NewName();
    text_.Line("br i1 ", met, ", label %", label, ", label %", give_up_,
               context_.module.RarelyTakes(1));
    text_.Start(label);
  }
}

std::string LaneValues::Sift() {
  ValueId safe_from = 0;
  for (ValueId id = 0; id < loop_.size(); ++id) {
    if (loop_[id].code != Opcode::kArrayLoad && loop_[id].code != Opcode::kCallMath) continue;
    Vector(id);
    safe_from = id;
  }
  CheckBefore(safe_from);
  // With no load or call left to protect, a lane may fail alone.
  for (ValueId id = 0; id < loop_.size(); ++id) {
    const ir::Op& op = loop_[id];
    if (ir::HasEffect(op, ir::kExits) && (id > safe_from || CanWait(loop_, id))) Check(id);
  }
  Require(Vector(loop_.always), true, loop_.always);
  const std::string idle = Bits(std::exchange(required_[1], ""));
  GiveUpUnlessMet();
  const std::string busy = text_.Compute("xor i", plan_.lanes, " ", idle, ", -1");
  return text_.Compute("zext i", plan_.lanes, " ", busy, " to i64");
}

void LaneValues::FinishInOrder(UndoLog& log, std::string undo) {
  log_ = &log;
  undo_ = std::move(undo);
  log.Clear();
  CheckBefore(loop_.size());
  Finish();
}

void LaneValues::Finish() {
  // Everything that could load or give up comes before the first store.
  for (ValueId id = 0; id < loop_.size(); ++id) {
    const ir::Op& op = loop_[id];
    if (CanWait(loop_, id)) Check(id);
    if (op.code != Opcode::kArrayStore || log_ != nullptr) continue;
    Vector(op.operands[1]);
    Vector(op.operands[2]);
    for (int lane = 0; lane < (plan_.IsDense(op) ? 1 : plan_.lanes); ++lane) {
      Lane(op.operands[0], lane);
      if (loop_.IsMasked(op)) Lane(op.operands[2], lane);
    }
  }
  for (ValueId param = 0; param < loop_.param_count(); ++param) {
    plan_.shapes[param].IsPrivate() ? Vector(loop_.next[param]) : Lane(param, plan_.lanes);
  }
  CheckBefore(loop_.size());
  for (const ir::Op& op : loop_.body.ops) {
    if (op.code == Opcode::kArrayStore && log_ == nullptr) Store(op);
  }
}

}  // namespace seamjit::exec
