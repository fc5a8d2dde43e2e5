// The one list of passes, and the driver that runs it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/evaluator.h"
#include "ir/graph.h"

namespace seamjit::ir {

enum class Level : uint8_t { kGeneric, kSpecialised };

struct PassContext {
  // Sees the graph after each pass.
  std::function<void(std::string_view pass, const Graph&)> observe = {};
  // Verify after each pass, and throw std::logic_error with the pass's name on a fault.
  bool verify = false;
  // The fold pass needs one.
  Evaluator* evaluator = nullptr;
};

void RunPipeline(Level level, Graph& graph, const PassContext& context);
// Throws std::invalid_argument if no pass has that name.
void RunPass(std::string_view name, Graph& graph, const PassContext& context);
// The rest of the pipeline, for a graph that the specialised pass `name` has made.
void RunPassesAfter(std::string_view name, Graph& graph, const PassContext& context);

std::vector<std::string> PassNames(Level level);

}  // namespace seamjit::ir
