// How a branch has gone so far. It is coarse, so that like runs give the same code.
#pragma once

namespace seamjit::ir {

// Each is the text of a switch.
constexpr const char* kMostlyFirst = "mostly first";
constexpr const char* kMostlySecond = "mostly second";
constexpr const char* kErratic = "erratic";

}  // namespace seamjit::ir
