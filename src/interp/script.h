// What the frontend records about a script, for the runtime to compile it by.
#pragma once

#include "interp/python.h"

namespace seamjit::interp {

// All names are mangled.
struct Script {
  py::list body;       // The statements of a function that takes the op's keys.
  py::list cells;      // The keys that come as cells, and are the function's own variables.
  py::list free;       // Those that come as cells, and belong to a function around it.
  py::list globals;    // The globals that it binds.
  py::str class_name;  // For private names. May be empty.
  py::str first_key;   // What super() takes for its object, or empty. It is the first parameter.

  // An item of Lowered::scripts. As a tuple, it is visible to the garbage collector.
  [[nodiscard]] py::tuple Pack() const {
    return py::make_tuple(body, cells, free, globals, class_name, first_key);
  }
  static Script Unpack(const py::tuple& packed) {
    return {packed[0], packed[1], packed[2], packed[3], packed[4], packed[5]};
  }
};

}  // namespace seamjit::interp
