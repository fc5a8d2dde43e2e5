// The letters in the `text` of a py.call_unpacking, one for each argument.
#pragma once

namespace seamjit::interp {

constexpr char kPositionalArgument = 'p';
constexpr char kStarredArgument = 's';
constexpr char kKeywordArgument = 'k';
constexpr char kMappingArgument = 'm';  // Only ever the last.

}  // namespace seamjit::interp
