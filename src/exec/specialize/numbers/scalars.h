// Scalars that may be of several kinds: testing, widening, narrowing and converting them.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

Id HasKind(Tracer& t, const Value& scalar, Kinds kinds);
Ref WidenScalar(Tracer& t, const Value& scalar, Kinds kinds);
// The scalar, which is known to be of one of these kinds.
Ref NarrowScalar(Tracer& t, const Value& scalar, Kinds kinds);
// Exits unless it is of one of these kinds. Null if it cannot be.
Ref RequireKinds(Tracer& t, const Ref& value, Kinds kinds, Reason reason = Reason::kType);
Ref SelectScalar(Tracer& t, Id condition, const Value& a, const Value& b);

// Runs `body` once for each group of kind combinations to which `group` gives the same number, on
// operands narrowed to that group. Null, with nothing built, if `group` gives kNone for any.
using KindList = std::vector<Kind>;
Ref ByKinds(Tracer& t, Refs operands, const std::function<int(const KindList&)>& group,
            const std::function<Ref(const Refs&)>& body);
// A scalar with the parts of `payload`, whose kind follows from the operands' kinds.
Ref WithKindFrom(Tracer& t, const Ref& payload, const Refs& operands,
                 const std::function<Kind(const KindList&)>& kind_of);

// Every way to pick one of each operand's kinds.
std::vector<KindList> Combinations(const Refs& operands);

// The value of an int or bool that is a constant, or that is what it was on entry. Exits if not.
std::optional<int64_t> FixInteger(Tracer& t, const Value& integer);

Id ScalarTruth(Tracer& t, const Value& scalar);
// An integer's exact value in 128 bits.
Id WideInteger(Tracer& t, const Value& integer);
// An integer in the 64 bits of `kind`. Exits if it does not fit.
Id ToInteger(Tracer& t, const Value& integer, Kind kind, Reason reason = Reason::kDomain);
// An integer that Python accepts as an index, or kNone. NumPy does not take a bool for one.
Id ToIndex(Tracer& t, const Ref& value, bool allow_bool);
Id WrapInteger(Tracer& t, Id value, Kind kind);
// The real part as a float. Exits if float32 cannot hold it.
Id ToReal(Tracer& t, const Value& number, Type type);
Id ToImaginary(Tracer& t, const Value& number, Type type);
// Python's int() of a float.
Ref TruncateToInt(Tracer& t, Id real, bool is_whole);
// What storing the value in an array of that dtype stores. Null if that has no native form.
Ref CastScalar(Tracer& t, const Ref& value, Kind dtype);

Ref ScalarAttribute(Tracer& t, const Ref& number, const std::string& name);

}  // namespace seamjit::exec::specialize
