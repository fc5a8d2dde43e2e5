// Decides whether consecutive passes of a loop can run as the lanes of a vector, and how.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/loops/flat_loop.h"

namespace seamjit::exec {

// How a value differs between the lanes.
struct LaneShape {
  enum Form : uint8_t {
    kLinear,   // By `step`, which may be 0, from each to the next.
    kVarying,  // In any way.
    kSerial,   // Each needs the one before, so they are computed one by one.
    kSum,      // Each has its own share of an integer sum.
    kExtreme,  // Each has its own least or greatest value so far.
  };
  Form form = kVarying;
  int64_t step = 0;
  bool is_early = false;  // Linear, and needs no load or call.

  [[nodiscard]] bool IsUniform() const { return form == kLinear && step == 0; }
  [[nodiscard]] bool IsPrivate() const { return form == kSum || form == kExtreme; }
};

// An address in a nest whose loops change places. See lane_columns.h.
struct ColumnAddress {
  struct Term {
    ir::ValueId value;
    int64_t scale;
  };
  std::vector<Term> fixed;
  std::vector<Term> rows;  // The rest is a sum of multiples of these, the same in every lane.
};

// The other form: each lane has its own row, which starts at `base + row`.
struct RowAddress {
  ir::ValueId base = ir::kNone;
  ir::ValueId row = ir::kNone;
  ir::ValueId stride = ir::kNone;
  bool operator==(const RowAddress&) const = default;
};

// Two accesses that may overlap. The second is a store. Unless the plan interchanges, all lanes
// make the first before any makes the second.
struct LaneHazard {
  ir::ValueId first;
  ir::ValueId second;
};

struct LanePlan {
  ir::FlatLoop loop;
  std::vector<LaneShape> shapes = {};  // By value.
  std::vector<LaneHazard> hazards = {};
  int lanes = 0;
  int least_passes = 0;  // Beyond one for each lane, what a run must have left for vectors to pay.
  // The vectors only find the passes that do nothing, for the scalar loop to skip.
  bool sifts = false;
  // An inner loop stores, so each of its passes is made for all the lanes before the next one is.
  bool interchanges = false;
  std::map<ir::ValueId, ColumnAddress> columns = {};  // Then, by access of a hazard,
  std::map<ir::ValueId, RowAddress> rows =
      {};              // and by each other access that a store may overlap.
  int tail_lanes = 0;  // If not 0, a copy with this many lanes takes the passes that are left over.

  // Whether the lanes of a load or a store are adjacent in memory.
  [[nodiscard]] bool IsDense(const ir::Op& access) const;
};

// No step is larger, which keeps sums of steps far from overflow.
constexpr int64_t kMaxLaneStep = int64_t{1} << 24;

// Whether the op is a check that no load or call has to wait for.
bool CanWait(const ir::FlatLoop& loop, ir::ValueId id);
// The op that gives the same result but wraps, or else `code` itself.
ir::Opcode WrappingForm(ir::Opcode code);

// Nothing if the loop cannot be vectorised, or would gain too little.
std::optional<LanePlan> PlanLanes(const ir::Graph& graph, const ir::Cfg& cfg,
                                  const std::vector<ir::BlockId>& home, int loop);
// Tells the graph's remarks which of its loops will be vectorised.
void RemarkOnLanes(ir::Graph& graph);

}  // namespace seamjit::exec
