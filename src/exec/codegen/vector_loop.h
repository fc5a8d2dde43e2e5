// A vector copy of a loop, which runs ahead of the scalar one and leaves every exit to it.
//
//   gate:    too few passes left, or arrays that overlap badly?  -> scalar loop
//   block:   compute some passes at once; would any fail a check?  -> scalar loop, for a while
//            store; more?  -> block
//   scalar:  the loop as it was; its back edges go to the gate once that while is over
#pragma once

#include <string>
#include <vector>

#include "exec/codegen/lane_values.h"

namespace seamjit::exec {

class VectorLoop {
 public:
  VectorLoop(const ir::Graph& graph, ir::BlockId header, LanePlan plan, ModuleParts& module,
             ValueOps& value_ops);

  // Lines that end the block `from` by taking an edge to the header. A back edge may still go
  // straight there.
  std::string Jump(const ir::Edge& edge, const std::string& from, bool is_back_edge);
  // Call it after every Jump. Its last block then passes the result to the header.
  std::vector<std::string> Write();

  [[nodiscard]] const LaneText& text() const { return text_; }

 private:
  using Values = std::vector<std::string>;

  [[nodiscard]] std::string Name(std::string_view name) const { return Concat(text_.prefix, name); }
  [[nodiscard]] LaneContext Context() { return {graph_, plan_, module_, value_ops_, text_}; }
  std::string IsHarmless(const LaneHazard& hazard, LaneValues& first, const std::string& passes);
  std::string MayStart(LaneValues& first, const Values& params, const std::string& passes);
  std::string Combine(ir::ValueId param, LaneValues& values, std::string total,
                      const std::string& shares);

  const ir::Graph& graph_;
  ir::BlockId header_;
  LanePlan plan_;
  ModuleParts& module_;
  ValueOps& value_ops_;
  LaneText text_;
  Values incoming_;  // By parameter: the gate's phi.
};

}  // namespace seamjit::exec
