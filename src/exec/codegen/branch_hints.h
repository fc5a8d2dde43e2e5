// What LLVM is told of a graph's branches: which way each is likely to go.
#pragma once

#include <string>
#include <vector>

#include "exec/codegen/module_parts.h"
#include "ir/analysis/cfg.h"
#include "ir/graph.h"

namespace seamjit::exec {

class BranchHints {
 public:
  BranchHints(const ir::Graph& graph, const ir::Cfg& cfg, ModuleParts& module);

  // A suffix for the `br` that ends the block. It may be empty.
  std::string ForSwitch(ir::BlockId block);

 private:
  const ir::Graph& graph_;
  const ir::Cfg& cfg_;
  ModuleParts& module_;
  std::vector<bool> has_check_;  // By loop.
};

}  // namespace seamjit::exec
