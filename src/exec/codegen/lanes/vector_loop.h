// A vector copy of a loop, which runs ahead of the scalar one and leaves every exit to it.
//
//   gate:    too few passes left, or arrays that overlap badly?  -> scalar loop
//   block:   compute some passes at once; would any fail a check?  -> scalar loop, for a while
//            store; more?  -> block
//   scalar:  the loop as it was; its back edges go to the gate once that while is over
//
// A plan with tail lanes has a second gate and block, which the first ones lead to.
#pragma once

#include <string>
#include <vector>

#include "exec/codegen/lanes/lane_values.h"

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

  [[nodiscard]] std::string Name(std::string_view name) const {
    return Concat(text_.prefix, copy_, name);
  }
  [[nodiscard]] LaneContext Context() { return {graph_, plan_, module_, value_ops_, text_}; }
  // An entry of a phi.
  [[nodiscard]] std::string From(const std::string& value, std::string_view block) const {
    return Concat(" [", value, ", %", Name(block), "]");
  }
  template <typename Make>
  Values ForEachParam(const Make& make) {
    Values made;
    for (ir::ValueId param = 0; param < plan_.loop.param_count(); ++param)
      made.push_back(make(param));
    return made;
  }
  void Branch(const std::string& condition, std::string_view yes, std::string_view no,
              const std::string& suffix = "");
  Values StartGate();
  // The counter at which to come back, if this run of the loop has no more use for vectors.
  [[nodiscard]] std::string Never(const std::string& bound) const;
  std::string HasEnough(const std::string& counter, const std::string& bound);
  std::string OnePassIfDry(const std::string& passes);
  Values WriteWhole();
  Values WriteTail(const Values& reached);
  Values WriteSifting();
  [[nodiscard]] bool IsCrossing(const LaneHazard& hazard) const;
  std::string PassesBeforeCrossing(LaneValues& first, std::string passes);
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
  std::string_view copy_;  // Tells the tail's names from the others.
  Values incoming_;        // By parameter: the gate's phi.
  std::string turn_;       // A variable: how many passes the scalar loop gets when vectors give up.
  std::string window_;     // A variable: how many passes have been sifted.
};

}  // namespace seamjit::exec
