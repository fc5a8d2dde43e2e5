// Which ops can run in lanes, and whether that pays.
#pragma once

#include "exec/codegen/lanes/lane_plan.h"

namespace seamjit::exec {

bool HasLaneForm(const ir::Graph& graph, const ir::Op& op);
// 1 if the loop is better left as it is.
int BestLaneCount(const LanePlan& plan);

// Whether a nest is better with its outer loop in lanes than with one of its inner ones.
bool OutdoesInnerPlan(const LanePlan& outer, const LanePlan& inner);

// For the passes that the plan's own lanes leave over. 0 if the scalar loop should run them.
int TailLaneCount(const LanePlan& plan);

}  // namespace seamjit::exec
