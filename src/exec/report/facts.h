// All that a jitted function has learnt, as plain Python data for seamjit/_report to put in words.
#pragma once

#include "exec/jit_function.h"

namespace seamjit::exec {

py::dict FactsOf(const JitFunction& function);

// Why CPython does this op, as a noun phrase.
std::string DescribeFallback(const ir::Graph& graph, const ir::Op& op);

}  // namespace seamjit::exec
