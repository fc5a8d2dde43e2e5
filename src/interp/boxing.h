// Makes Python objects from machine words.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "interp/value_type.h"
#include "interp/word.h"

namespace seamjit::interp {

// Arrays that have just been given another dtype, each with the one that its views keep.
using FormerDtypes = std::vector<std::pair<PyObject*, py::object>>;

// The value whose parts are at `words` and whose items are boxed already, as a new reference, or
// null with an exception set. Every object passed in is borrowed.
PyObject* Box(const TypeHead& type, const Word* words, std::span<PyObject* const> items,
              const FormerDtypes& former_dtypes = {});

}  // namespace seamjit::interp
