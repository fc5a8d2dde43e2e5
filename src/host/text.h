// Paths and messages, between C++ and Python. Neither fails on a byte that is not UTF-8.
#pragma once

#include <filesystem>
#include <string>

#include "interp/python.h"

namespace seamjit::host {

inline py::object PathToPython(const std::filesystem::path& path) {
  return py::module_::import("os").attr("fsdecode")(py::bytes(path.native()));
}

inline std::string ToUtf8(py::handle text) {
  return text.attr("encode")("utf-8", "backslashreplace").cast<std::string>();
}

}  // namespace seamjit::host
