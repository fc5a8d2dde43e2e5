// Makes Python objects from C++ values. Needs the GIL.
#pragma once

#include <functional>

#include "exec/foreign/foreign_function.h"

namespace seamjit::host {

using ArrayMaker = std::function<py::object(const detail::Type&, const detail::Word*)>;

// A view of an array that the application shares, and a copy of any other.
py::object KeepArray(const detail::Type& type, const detail::Word* words);

// The arrays inside a list are always kept.
py::object ToPython(const detail::Type& type, const detail::Word* words,
                    const ArrayMaker& make_array = KeepArray);

}  // namespace seamjit::host
