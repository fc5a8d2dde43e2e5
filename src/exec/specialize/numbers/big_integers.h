// Ints that may not fit 128 signed bits, and so are held as objects.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

bool IsBigInteger(const Value& value);
// Whether the operands are Python's ints, and one of them is big.
bool AreBigIntegerOperands(const Refs& operands);

// The low 128 bits of any Python int, in two's complement.
Id Low128(Tracer& t, const Value& integer);
// The int whose bits, read as unsigned, these are.
Ref Natural128(Tracer& t, Id bits);

// Null for an operator that the runtime must do as a whole.
Ref BigIntegerBinary(Tracer& t, const std::string& op, const Value& a, const Value& b);
Ref CompareBig(Tracer& t, const std::string& op, const Value& a, const Value& b);
Id BigBitLength(Tracer& t, const Value& integer);

}  // namespace seamjit::exec::specialize
