// How LLVM spells the graph's types and values.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "ir/graph.h"

namespace seamjit::exec {

// Joins strings and integers.
template <typename... Parts>
std::string Concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

std::string_view LlvmType(ir::Type type);
// The type as a C function's result: "zeroext i1" for a bool.
std::string_view LlvmResultType(ir::Type type);
int BitWidth(ir::Type type);

// Adds to a phi's list.
void AddIncoming(std::string& phi, std::string_view value, std::string_view label);

// A constant's literal, or any other value's name.
std::string LlvmValue(const ir::Graph& graph, ir::ValueId value);
// The same, after its type.
std::string LlvmTypedValue(const ir::Graph& graph, ir::ValueId value);

}  // namespace seamjit::exec
