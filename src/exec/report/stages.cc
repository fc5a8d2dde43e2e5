#include "exec/report/stages.h"

#include <algorithm>

#include "exec/regions/region.h"
#include "ir/printer.h"

namespace seamjit::exec {
namespace {

// Prints each graph once, after the last pass of that name.
class Collector {
 public:
  explicit Collector(std::string stage) : stage_(std::move(stage)) {}

  ir::PassContext Context() {
    return {.observe = [this](std::string_view pass, const ir::Graph& graph) {
      if (pass == "frontend" || pass == "specialise") texts_.emplace_back();
      if (pass == stage_) texts_.back() = ir::Print(graph);
    }};
  }
  [[nodiscard]] std::string Text() const {
    std::string text;
    for (const std::string& piece : texts_) text += piece;
    return text;
  }

 private:
  std::string stage_;
  std::vector<std::string> texts_;
};

std::string PrintRegions(const EntryPoint& entry, const std::string& stage) {
  std::string text;
  for (const std::shared_ptr<Region>& region : std::vector(entry.versions)) {
    Collector collector(stage);
    const std::string llvm = Optimise(region->spec(), collector.Context()).text;
    if (stage == "asm") {
      text += MachineCode::Assembly(llvm);
    } else {
      text += stage == "llvm" ? llvm : collector.Text();
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> StageNames() {
  std::vector<std::string> names = {"frontend"};
  const auto add = [&](const std::vector<std::string>& more) {
    for (const std::string& name : more) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  };
  add(ir::PassNames(ir::Level::kGeneric));
  add({"specialise"});
  add(ir::PassNames(ir::Level::kSpecialised));
  add({"llvm", "asm"});
  return names;
}

std::string PrintStage(const JitFunction& function, const std::string& stage) {
  if (!PyFunction_Check(function.original) ||
      function.program->UnitFor(function.original) == nullptr) {
    return "; no graph: " + function.program->WhyNot(function.original) + "\n";
  }
  Collector collector(stage);
  BuildGraph(function.original, collector.Context());
  std::string text = collector.Text();
  if (!text.empty()) return text;
  for (const Unit* unit : std::vector(function.program->Units())) {
    text += PrintRegions(unit->function_entry, stage);
    for (const EntryPoint& entry : unit->loop_entries) text += PrintRegions(entry, stage);
  }
  return text.empty() ? "; nothing is compiled yet\n" : text;
}

}  // namespace seamjit::exec
