// New arrays.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

Ref NewArray(Tracer& t, Kind dtype, const Ids& shape, Layout layout, bool zeroed);
// Dense, with its axes in the order of `paces`, and ties in C order. Arrays made at different sites
// never alias.
Ref NewArray(Tracer& t, Kind dtype, const Ids& shape, const std::vector<int>& paces, bool zeroed,
             int site = kNone);

// The dtype that a `dtype` argument names. kOtherKind if it has no native form.
Kind DtypeArgument(const Ref& argument, Kind absent);

void AddArrayCreation(LoweringTable& table);

}  // namespace seamjit::exec::specialize
