// fold: replaces ops on constants by their results, and drops the arms that cannot be taken.
//
// A load of a local is constant if the same constant reaches it on every path that can run, those
// through handlers included. Stores stay. The evaluator does all arithmetic, and may refuse any op.
#pragma once

#include "ir/evaluator.h"
#include "ir/graph.h"

namespace seamjit::ir {

void Fold(Graph& graph, Evaluator& evaluator);

}  // namespace seamjit::ir
