// Makes Python objects from machine words.
#pragma once

#include <span>

#include "interp/value_type.h"
#include "interp/word.h"

namespace seamjit::interp {

// The value whose parts are at `words` and whose items are boxed already, as a new reference, or
// null with an exception set. Every object passed in is borrowed.
PyObject* Box(const TypeHead& type, const Word* words, std::span<PyObject* const> items);

}  // namespace seamjit::interp
