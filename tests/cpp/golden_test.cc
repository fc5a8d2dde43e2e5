// Runs the cases in tests/ir. A case is a line "=== name | pass pass...", a graph, and then either
// "--- expect" and a graph, or "--- expect unchanged". Names of values and blocks do not matter.
#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "counting_evaluator.h"
#include "ir/parser.h"
#include "ir/pipeline.h"
#include "ir/printer.h"

namespace seamjit::ir {
namespace {

struct Golden {
  std::string title;
  std::string input = {};
  std::string expected = {};

  [[nodiscard]] std::vector<std::string> Passes() const {
    std::istringstream words(title.substr(title.find('|') + 1));
    return {std::istream_iterator<std::string>(words), {}};
  }
};

std::vector<Golden> ReadGoldens() {
  std::vector<Golden> cases;
  for (const auto& entry : std::filesystem::directory_iterator(SEAMJIT_GOLDEN_DIR)) {
    std::ifstream file(entry.path());
    std::string* section = nullptr;
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("=== ")) {
        cases.push_back({.title = entry.path().filename().string() + line.substr(3)});
        section = &cases.back().input;
      } else if (section != nullptr && line.starts_with("--- expect")) {
        section = &cases.back().expected;
        if (line.ends_with("unchanged")) *section = cases.back().input;
      } else if (section != nullptr) {
        *section += line + '\n';
      }
    }
  }
  return cases;
}

TEST_CASE("passes give the golden graphs") {
  for (const Golden& golden : ReadGoldens()) {
    INFO(golden.title);
    Graph graph = Parse(golden.input);
    CountingEvaluator evaluator;
    for (const std::string& pass : golden.Passes()) {
      RunPass(pass, graph, {.verify = true, .evaluator = &evaluator});
    }
    const std::string printed = Print(graph);
    CHECK(printed == Print(Parse(golden.expected)));
    CHECK(printed == Print(Parse(printed)));
  }
}

TEST_CASE("every pass has golden cases") {
  std::set<std::string> covered;
  for (const Golden& golden : ReadGoldens()) {
    for (const std::string& pass : golden.Passes()) covered.insert(pass);
  }
  for (Level level : {Level::kGeneric, Level::kSpecialised}) {
    for (const std::string& pass : PassNames(level)) CHECK_MESSAGE(covered.contains(pass), pass);
  }
}

}  // namespace
}  // namespace seamjit::ir
