// datetime64 and timedelta64 scalars. Arithmetic that meets NaT or overflows is left to NumPy.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

bool IsTime(const Ref& value);
// Both give null where there is no native form. A unary `op` is -, + or abs.
Ref TimeUnary(Tracer& t, const std::string& op, const Ref& operand);
Ref TimeBinary(Tracer& t, const std::string& op, const Ref& left, const Ref& right);
// `b if b <beats> a else a`, for two of one type.
Ref TimeExtreme(Tracer& t, const std::string& beats, const Ref& a, const Ref& b);

// The element at `address` of `memory`, whose constant is a time's dtype.
Ref LoadTime(Tracer& t, const Value& memory, Id address);
Ref StoreTime(Tracer& t, const Value& memory, Id address, const Ref& value);

// The // of two timedeltas is an np.longlong. Where the op cannot tell, it becomes an np.int64.
void UnboxLongLong(Tracer& t, Opcode code);

void AddTimes(LoweringTable& table);

}  // namespace seamjit::exec::specialize
