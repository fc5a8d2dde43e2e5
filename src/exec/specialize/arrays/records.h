// Structured arrays and their records. A field is an address, or an ordinary strided view.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The current op, which gets or sets an item or an attribute of a kRecords or a kRecord. Null
// where NumPy must do it.
Ref AccessRecords(Tracer& t, const ir::Op& op);

// `records[index]`, for an index that is in range.
Ref RecordAt(Tracer& t, const Value& records, Id index);

// Whether the current op would hand a view of a packed field to code that needs aligned arrays.
bool NeedsAlignedOperands(const Tracer& t, Opcode code);

}  // namespace seamjit::exec::specialize
