// Decides whether consecutive passes of a loop can run as the lanes of a vector, and how.
#pragma once

#include <optional>
#include <vector>

#include "ir/flat_loop.h"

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

// Two accesses that may overlap. All lanes make the first before any makes the second, a store.
struct LaneHazard {
  ir::ValueId first;
  ir::ValueId second;
};

struct LanePlan {
  ir::FlatLoop loop;
  std::vector<LaneShape> shapes = {};  // By value.
  std::vector<LaneHazard> hazards = {};
  int lanes = 0;
  // The vectors only find the passes that do nothing, for the scalar loop to skip.
  bool sifts = false;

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
