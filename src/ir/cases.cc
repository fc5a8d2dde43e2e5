#include "ir/cases.h"

#include <algorithm>
#include <charconv>
#include <memory>

namespace seamjit::ir {

std::optional<int64_t> ParseCase(std::string_view text) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::vector<int64_t> CasesOf(const Op& op) {
  std::vector<int64_t> cases;
  cases.reserve(op.keys.size());
  for (const std::string& key : op.keys) cases.push_back(ParseCase(key).value_or(0));
  return cases;
}

size_t ArmFor(const Op& layer, int64_t selector) {
  if (layer.keys.empty()) return std::min<size_t>(selector, layer.arms.size() - 1);
  const std::vector<int64_t> cases = CasesOf(layer);
  return std::ranges::find(cases, selector) - cases.begin();
}

}  // namespace seamjit::ir
