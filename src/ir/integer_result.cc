#include "ir/integer_result.h"

namespace seamjit::ir {

std::optional<int64_t> IntegerResult(Opcode code, int64_t a, int64_t b) {
  int64_t result = 0;
  switch (code) {
    case Opcode::kIntAddChecked:
    case Opcode::kIntAddExact:
      return __builtin_add_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Opcode::kIntSubChecked:
    case Opcode::kIntSubExact:
      return __builtin_sub_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Opcode::kIntMulChecked:
    case Opcode::kIntMulExact:
      return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
    case Opcode::kIntDiv:
      return b > 0 ? std::optional(a / b) : std::nullopt;
    case Opcode::kIntEq:
      return a == b;
    case Opcode::kIntNe:
      return a != b;
    case Opcode::kIntLt:
      return a < b;
    case Opcode::kIntLe:
      return a <= b;
    case Opcode::kUintLt:
      return static_cast<uint64_t>(a) < static_cast<uint64_t>(b);
    case Opcode::kIntAnd:
      return a & b;
    case Opcode::kIntOr:
      return a | b;
    case Opcode::kIntXor:
      return a ^ b;
    default:
      return std::nullopt;
  }
}

}  // namespace seamjit::ir
