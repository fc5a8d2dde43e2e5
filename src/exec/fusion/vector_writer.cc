#include "exec/fusion/vector_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

namespace seamjit::exec::fusion {

using interp::In;

void VectorWriter::Enter(const std::string& label) { JumpAndResume(label, label); }

void VectorWriter::JumpAndResume(const std::string& target, const std::string& resume) {
  body_ += Concat("  br label %", target, "\n", resume, ":\n");
}

void VectorWriter::BranchUnless(const std::string& condition, const std::string& otherwise,
                                bool is_likely) {
  const std::string next = NewLabel();
  body_ += Concat("  br i1 ", condition, ", label %", next, ", label %", otherwise,
                  is_likely ? "" : ", !prof !{!\"branch_weights\", i32 1, i32 100000}", "\n", next,
                  ":\n");
}

std::string VectorWriter::Variable(const std::string& type) {
  std::string name = Concat("%variable", count_++);
  variables_ += Concat("  ", name, " = alloca ", type, "\n");
  return name;
}

std::string VectorWriter::Finish(const std::string& header) {
  std::string text = Concat(header, " {\n", variables_, body_, "}\n");
  for (const auto& declaration : declarations_) text += declaration.second + "\n";
  return text;
}

std::string VectorWriter::Element(Kind dtype) {
  if (In(dtype, interp::kFloats)) return dtype == interp::kFloat32 ? "float" : "double";
  return dtype == interp::kNpBool ? "i1" : Concat("i", 8 * InfoOf(dtype).size);
}

Vector VectorWriter::Integer(Kind dtype, int64_t value) {
  if (dtype == interp::kNpBool) return {value != 0 ? "splat (i1 true)" : "splat (i1 false)", dtype};
  const int spare = 64 - (8 * InfoOf(dtype).size);
  return {Concat("splat (", Element(dtype), " ",
                 static_cast<int64_t>(static_cast<uint64_t>(value) << spare) >> spare, ")"),
          dtype};
}

Vector VectorWriter::Real(Kind dtype, double value) {
  std::ostringstream bits;
  bits << std::hex
       << std::bit_cast<uint64_t>(dtype == interp::kFloat32 ? static_cast<float>(value) : value);
  return {Concat("splat (", Element(dtype), " 0x", bits.str(), ")"), dtype};
}

Vector VectorWriter::Splat(Kind dtype, const std::string& scalar) {
  const std::string one = Compute("insertelement <1 x ", Element(dtype), "> poison, ",
                                  Element(dtype), " ", scalar, ", i64 0");
  return Lanes({one, dtype}, 1, 0, lanes);
}

Vector VectorWriter::Binary(const std::string& instruction, const Vector& a, const Vector& b) {
  return {Compute(instruction, " ", Typed(a), ", ", b.name), a.dtype};
}

Vector VectorWriter::Compare(const std::string& predicate, const Vector& a, const Vector& b) {
  std::string instruction = "fcmp ";
  if (!In(a.dtype, interp::kFloats)) {
    const char* sign = In(a.dtype, interp::kUnsigned | interp::kBools) ? "u" : "s";
    instruction = Concat("icmp ", predicate == "eq" || predicate == "ne" ? "" : sign);
  } else if (predicate.size() == 2) {
    instruction += predicate == "ne" ? "u" : "o";
  }
  return {Compute(instruction, predicate, " ", Typed(a), ", ", b.name), interp::kNpBool};
}

Vector VectorWriter::Select(const Vector& condition, const Vector& a, const Vector& b) {
  return {Compute("select ", Typed(condition), ", ", Typed(a), ", ", Typed(b)), a.dtype};
}

Vector VectorWriter::Convert(const std::string& instruction, const Vector& value, Kind dtype) {
  return {Compute(instruction, " ", Typed(value), " to ", TypeOf(dtype)), dtype};
}

Vector VectorWriter::Intrinsic(const std::string& name, const std::vector<Vector>& operands) {
  const Kind dtype = operands[0].dtype;
  const std::string function = Concat("@llvm.", name, ".v", lanes, "f", 8 * InfoOf(dtype).size);
  std::string types;
  std::string arguments;
  for (const Vector& operand : operands) {
    types += Concat(types.empty() ? "" : ", ", TypeOf(dtype));
    arguments += Concat(arguments.empty() ? "" : ", ", Typed(operand));
  }
  Declare(function, Concat("declare ", TypeOf(dtype), " ", function, "(", types, ")"));
  return {Compute("call ", TypeOf(dtype), " ", function, "(", arguments, ")"), dtype};
}

Vector VectorWriter::IsInfinite(const Vector& a) {
  return Compare("eq", Intrinsic("fabs", {a}), Real(a.dtype, INFINITY));
}

Vector VectorWriter::IsFinite(const Vector& a) {
  return Compare("lt", Intrinsic("fabs", {a}), Real(a.dtype, INFINITY));
}

std::string VectorWriter::Any(const Vector& mask) {
  return Compute("icmp ne i", lanes, " ", Compute("bitcast ", Typed(mask), " to i", lanes), ", 0");
}

Vector VectorWriter::Lanes(const Vector& value, int from, int first, int count) {
  if (first == 0 && count == from) return value;
  std::string mask;
  for (int i = 0; i < count; ++i)
    mask += Concat(i == 0 ? "i32 " : ", i32 ", std::min(first + i, from - 1));
  const std::string type = Concat("<", from, " x ", Element(value.dtype), "> ");
  return {Compute("shufflevector ", type, value.name, ", ", type, "poison, <", count, " x i32> <",
                  mask, ">"),
          value.dtype};
}

Vector VectorWriter::Concatenate(const Vector& a, const Vector& b, int lanes_each) {
  std::string mask;
  for (int i = 0; i < 2 * lanes_each; ++i) mask += Concat(i == 0 ? "i32 " : ", i32 ", i);
  const std::string type = Concat("<", lanes_each, " x ", Element(a.dtype), "> ");
  return {Compute("shufflevector ", type, a.name, ", ", type, b.name, ", <", 2 * lanes_each,
                  " x i32> <", mask, ">"),
          a.dtype};
}

}  // namespace seamjit::exec::fusion
