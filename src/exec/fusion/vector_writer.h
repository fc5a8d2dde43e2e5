// LLVM text for values that are vectors of some number of lanes.
#pragma once

#include <map>
#include <string>

#include "exec/codegen/llvm_syntax.h"
#include "exec/codegen/vector_library.h"
#include "interp/kinds.h"

namespace seamjit::exec::fusion {

using interp::Kind;

struct Vector {
  std::string name;
  Kind dtype = interp::kNpBool;  // A bool is one bit in a register.
};

class VectorWriter {
 public:
  template <typename... Parts>
  void Line(const Parts&... parts) {
    body_ += Concat("  ", parts..., "\n");
  }
  template <typename... Parts>
  std::string Compute(const Parts&... parts) {
    std::string name = Concat("%v", count_++);
    Line(name, " = ", parts...);
    return name;
  }
  std::string NewLabel() { return Concat("l", count_++); }
  // Falls through to a new block.
  void Enter(const std::string& label);
  // Ends the block. What follows is where the condition holds.
  void BranchUnless(const std::string& condition, const std::string& otherwise,
                    bool is_likely = true);
  void JumpAndResume(const std::string& target, const std::string& resume);
  // A variable, which LLVM turns into registers.
  std::string Variable(const std::string& type);
  std::string Finish(const std::string& header);

  static std::string Element(Kind dtype);
  [[nodiscard]] std::string TypeOf(Kind dtype) const {
    return Concat("<", lanes, " x ", Element(dtype), ">");
  }
  [[nodiscard]] std::string Typed(const Vector& value) const {
    return Concat(TypeOf(value.dtype), " ", value.name);
  }

  static Vector Integer(Kind dtype, int64_t value);
  static Vector Real(Kind dtype, double value);
  Vector Splat(Kind dtype, const std::string& scalar);
  Vector Binary(const std::string& instruction, const Vector& a, const Vector& b);
  // `predicate` is eq, ne, lt, le, gt or ge, or else one of LLVM's for floats.
  Vector Compare(const std::string& predicate, const Vector& a, const Vector& b);
  Vector Select(const Vector& condition, const Vector& a, const Vector& b);
  Vector Convert(const std::string& instruction, const Vector& value, Kind dtype);
  Vector Intrinsic(const std::string& name, const std::vector<Vector>& operands);
  Vector And(const Vector& a, const Vector& b) { return Binary("and", a, b); }
  Vector Or(const Vector& a, const Vector& b) { return Binary("or", a, b); }
  Vector Not(const Vector& a) { return Binary("xor", a, Integer(a.dtype, -1)); }
  Vector IsNan(const Vector& a) { return Compare("uno", a, a); }
  Vector IsInfinite(const Vector& a);
  Vector IsFinite(const Vector& a);
  // Whether any lane is set, as a plain i1.
  std::string Any(const Vector& mask);
  // `count` lanes from `first` on, of a value of `from` lanes. Those past its end repeat its last.
  Vector Lanes(const Vector& value, int from, int first, int count);
  Vector Concatenate(const Vector& a, const Vector& b, int lanes_each);

  void Declare(const std::string& name, const std::string& text) {
    declarations_.emplace(name, text);
  }

  int lanes = 1;

 private:
  std::string variables_;
  std::string body_;
  std::map<std::string, std::string> declarations_;
  int count_ = 0;
};

}  // namespace seamjit::exec::fusion
