// What the ops of the switch-dispatch pass ask about Python objects.
#pragma once

#include <span>

#include "interp/kinds.h"

namespace seamjit::exec {

// The subjects that `case` looks up. Their `==` with an int is exact and has no effect.
constexpr interp::Kinds kCaseKinds = interp::Only(interp::kBool) | interp::Only(interp::kInt) |
                                     interp::Between(interp::kInt8, interp::kUint64);

// The result of `case`, or null with an exception set.
PyObject* FindCase(PyObject* subject, std::span<const int64_t> cases);

// Whether dropping this reference frees an array's memory, and does nothing else.
bool IsSpareArray(PyObject* object);

}  // namespace seamjit::exec
