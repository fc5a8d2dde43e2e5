// The integers that a `case` or a `switch_layer` lists in its keys.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace seamjit::ir {

// Nothing unless all of `text` is an integer that fits 64 bits.
std::optional<int64_t> ParseCase(std::string_view text);
std::vector<int64_t> CasesOf(const Op& op);
// The arm that a specialised switch_layer takes for this selector.
size_t ArmFor(const Op& layer, int64_t selector);

}  // namespace seamjit::ir
