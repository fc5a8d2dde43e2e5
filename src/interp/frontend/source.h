// Finds a function's source, and trusts it only if it compiles to the function's own code.
#pragma once

#include <string>

#include "interp/python.h"
#include "interp/syntax.h"
#include "ir/graph.h"

namespace seamjit::interp {

struct TrustedSource {
  Node definition;         // A FunctionDef or a Lambda. Its tree is shared, so it is never changed.
  std::string class_name;  // Of the innermost class around it, for private names. May be empty.
  py::list lines;          // Of the whole file.

  [[nodiscard]] std::string TextAt(const ir::Span& span) const;
};

// Throws Unsupported if there is none.
TrustedSource FindTrustedSource(py::handle code, py::handle globals);

}  // namespace seamjit::interp
