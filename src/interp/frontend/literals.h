// The expressions that CPython's compiler turns into constants.
#pragma once

#include <string>

#include "interp/python.h"
#include "interp/syntax.h"

namespace seamjit::interp {

// Whether `assert` statements run, which -O prevents.
bool AssertsEnabled();

// The value of a literal, a negated number or a tuple of these. Otherwise a null object.
py::object LiteralValue(const Node& node);

// The same for what is only looped over or searched: a list gives a tuple, and a set a frozenset.
py::object LiteralCollection(const Node& node);

// A constant as a printed graph shows it.
std::string DescribeLiteral(py::handle value);

}  // namespace seamjit::interp
