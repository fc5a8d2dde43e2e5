#include "ir/skipped_passes.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace seamjit::ir {
namespace {

// Never freed: another thread may be compiling as the process ends.
std::vector<std::string>& Skipped() {
  static auto* names = new std::vector<std::string>();
  return *names;
}

}  // namespace

std::vector<std::string> SkipPasses(std::vector<std::string> names) {
  const std::vector<std::string> optional = OptionalPassNames();
  for (const std::string& name : names) {
    if (std::ranges::count(optional, name) != 0) continue;
    std::string message = "'" + name + "' is not a pass that can be skipped. Choose from";
    for (const std::string& choice : optional) message += " " + choice;
    throw std::invalid_argument(message);
  }
  return std::exchange(Skipped(), std::move(names));
}

bool IsSkipped(std::string_view pass) { return std::ranges::count(Skipped(), pass) != 0; }

}  // namespace seamjit::ir
