// Integer arithmetic. Python's grows, from 64 to 128 bits and then in CPython. NumPy's warns on
// overflow, so that exits too.
#pragma once

#include "exec/specialize/scalar_ops.h"

namespace seamjit::exec::specialize {

Ref PythonIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b);
Ref NumPyIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b, Kind kind,
                       Rules rules);
// The operand is of one kind.
Ref IntegerUnary(Tracer& t, const std::string& op, const Value& a);

// The wrapping op for + - * & | ^, if `op` is one of them.
std::optional<Opcode> WrappingOpcode(const std::string& op);
// // or % of signed integers, rounding down. The divisor is neither 0 nor, with the least dividend,
// -1.
Id FloorDivision(Tracer& t, const std::string& op, Id a, Id b, bool divisor_is_positive);

}  // namespace seamjit::exec::specialize
