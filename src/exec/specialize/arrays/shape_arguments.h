// Arguments that name shapes, axes and memory orders. Each gives nothing where NumPy must judge it.
#pragma once

#include "exec/specialize/calls/arguments.h"

namespace seamjit::exec::specialize {

// The native form of a function whose first parameter is an array. It gets one value for each
// name, which is null if that argument is absent.
Lowering OnArray(std::vector<std::string_view> names, size_t required,
                 std::function<Ref(Tracer&, const Refs&)> lower);

// Empty unless it is a constant string.
std::string TextArgument(const Ref& argument, const char* absent);
// The items of a sequence, or else the one value.
Refs OneOrMany(const Ref& argument);

std::optional<Ids> ShapeArgument(Tracer& t, const Ref& argument);
// An axis counted from 0.
std::optional<int> AxisArgument(Tracer& t, const Ref& argument, int rank, int absent = 0);
// Distinct axes, in the order given.
std::optional<std::vector<int>> AxisListArgument(Tracer& t, const Ref& argument, int rank);
// An integer so small that sums with extents cannot overflow, or kNone. Exits if it is not.
Id OffsetArgument(Tracer& t, const Ref& argument);
// The same, for one that must not be negative.
Id CountArgument(Tracer& t, const Ref& argument);
// Exits if an extent is negative, or if their product overflows.
Id CheckedSize(Tracer& t, const Ids& shape);

}  // namespace seamjit::exec::specialize
