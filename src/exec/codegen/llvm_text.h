// Writes specialised graphs as LLVM IR text, which holds no address.
#pragma once

#include <span>
#include <string>

#include "ir/graph.h"

namespace seamjit::exec {

struct LlvmModule {
  std::string text;
  size_t word_count = 0;  // The most words that any op reads or writes.
  bool starts_without_gil = false;
  std::vector<std::shared_ptr<const ir::ThreadedLoop>> threaded_loops = {};
  // It changes nothing and calls no runtime, so a run can be abandoned and started again.
  bool only_computes = false;
};

// The module's entry point runs graphs[0].
LlvmModule EmitLlvm(std::span<const ir::Graph> graphs);

}  // namespace seamjit::exec
