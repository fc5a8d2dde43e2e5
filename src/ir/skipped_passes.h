// Leaves passes out, to find the one that is at fault.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seamjit::ir {

// The code generator's own pass.
constexpr std::string_view kVectorise = "vectorise";

// In the pipeline's order.
std::vector<std::string> OptionalPassNames();

// Returns those that were skipped before. Throws std::invalid_argument for any other name.
std::vector<std::string> SkipPasses(std::vector<std::string> names);
bool IsSkipped(std::string_view pass);

}  // namespace seamjit::ir
