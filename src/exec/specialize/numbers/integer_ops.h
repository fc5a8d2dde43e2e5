// Integer arithmetic. Python's grows, from 64 to 128 bits and then in CPython. NumPy's warns on
// overflow, so that exits too.
#pragma once

#include "exec/specialize/numbers/scalar_ops.h"

namespace seamjit::exec::specialize {

Ref PythonIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b);
Ref NumPyIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b, Kind kind,
                       Rules rules);
// The operand is of one kind.
Ref IntegerUnary(Tracer& t, const std::string& op, const Value& a);

// The same, for ints of any size, if only the low bits or a remainder count. Otherwise null.
Ref ModularBinary(Tracer& t, const std::string& op, const Value& a, const Value& b);
// A Python int, held in as few bits as what is known and what has been seen allow.
Ref PythonInt(Tracer& t, Id value, int bits = kAnyBits);
// +, - or *, which exits on overflow.
Id CheckedArithmetic(Tracer& t, const std::string& op, Id a, Id b);
// The wrapping op for + - * & | ^, if `op` is one of them.
std::optional<Opcode> WrappingOpcode(const std::string& op);
// // or % of signed integers, rounding down. The divisor is neither 0 nor, with the least dividend,
// -1.
Id FloorDivision(Tracer& t, const std::string& op, Id a, Id b, bool divisor_is_positive);

}  // namespace seamjit::exec::specialize
