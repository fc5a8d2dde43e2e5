// What LLVM is told of a graph's branches: which way they go, and which loops to unroll.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "exec/codegen/module_parts.h"
#include "ir/cfg.h"
#include "ir/graph.h"

namespace seamjit::exec {

class BranchHints {
 public:
  BranchHints(const ir::Graph& graph, const ir::Cfg& cfg, ModuleParts& module);

  // Each is a suffix for a `br`, and may be empty.
  std::string ForSwitch(ir::BlockId block);
  [[nodiscard]] std::string ForJump(ir::BlockId from, ir::BlockId target) const;

 private:
  const ir::Graph& graph_;
  const ir::Cfg& cfg_;
  ModuleParts& module_;
  std::vector<bool> has_check_;                  // By loop.
  std::map<ir::BlockId, std::string> unrolled_;  // By header.
};

}  // namespace seamjit::exec
