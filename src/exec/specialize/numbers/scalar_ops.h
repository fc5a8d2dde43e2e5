// Python's operators on scalars. Each finds the type of its result, and gives null where it has no
// native form.
#pragma once

#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// Whose rules an operation must satisfy. It may be both, when an operand's kind varies.
struct Rules {
  bool python = false;
  bool numpy = false;
};

Ref ScalarBinary(Tracer& t, const std::string& op, const Ref& a, const Ref& b);
// `op` is -, +, ~ or abs.
Ref ScalarUnary(Tracer& t, const std::string& op, const Ref& a);
Ref Compare(Tracer& t, const std::string& op, const Ref& a, const Ref& b);

Id CompareIntegers(Tracer& t, const std::string& op, const Value& a, const Value& b);
Id CompareFloats(Tracer& t, const std::string& op, Id a, Id b);

}  // namespace seamjit::exec::specialize
