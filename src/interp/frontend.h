// Turns a Python function into a generic graph.
#pragma once

#include <stdexcept>
#include <string>

#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::interp {

// The function must run as the original. what() says why, in words for its author.
class Unsupported : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The frame that CPython would have for a comprehension or a generator that is part of the graph.
struct InlinedFrame {
  py::object code;
  ir::Span called_at;
  int caller = ir::kNone;  // Another such frame, or else the function's own.
};

// Graph::locals starts with the parameters in co_varnames order (*args and **kwargs included) and
// ends with co_freevars. The caller fills the first with arguments and the last with the closure's
// cells; the graph itself wraps its own captured variables in cells.
struct Lowered {
  ir::Graph graph;
  py::list constants;  // By the `number` of an `object` op.
  py::list scripts;    // By the `number` of a script op. Only PyExecuteRuntime looks inside.
  std::vector<InlinedFrame> frames;
  std::vector<int> frame_of;  // By op, up to the last one that is in such a frame.

  [[nodiscard]] int FrameOf(ir::ValueId op) const {
    return op < std::ssize(frame_of) ? frame_of[op] : ir::kNone;
  }
};

// Throws Unsupported if there is no trusted source, or the function needs a real frame.
// An interrupt or a fault comes out as py::error_already_set.
Lowered Lower(py::handle function);

}  // namespace seamjit::interp
