// Shows that the lanes of a nest keep to their own columns, so that its loops may change places.
//
// An address is a fixed part, which grows by one step from lane to lane, plus whole rows. Two lanes
// cannot meet if the fixed parts of two accesses agree, but for whole rows, and a row is at least
// as long as all the lanes together. Where each lane has a row instead, as in a transpose, every
// access is checked to stay within it.
#pragma once

#include <optional>
#include <string>

#include "exec/codegen/lanes/lane_plan.h"
#include "exec/codegen/lanes/lane_values.h"

namespace seamjit::exec {

// Nothing if the address has no such form.
std::optional<ColumnAddress> ColumnAddressOf(const LanePlan& plan, ir::ValueId access);

std::optional<RowAddress> RowAddressOf(const LanePlan& plan, ir::ValueId access);

// A condition on the current pass of an inner loop, under which the access stays in its lane's row.
std::string KeepsToRow(const LaneContext& context, LaneValues& values, ir::ValueId access);

// Storing to a row in each lane pays only if the rows that are read compete for a few cache sets.
std::string RowsCrowdTheCache(const LaneContext& context, LaneValues& first);

// A condition on the loop's first pass, under which no two lanes of a block meet in the hazard.
std::string KeepToColumns(const LaneContext& context, LaneValues& first, const LaneHazard& hazard);

}  // namespace seamjit::exec
