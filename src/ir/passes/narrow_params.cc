#include "ir/passes/narrow_params.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "ir/cfg.h"
#include "ir/rewrite.h"

namespace seamjit::ir {
namespace {

constexpr size_t kMaxNarrowedWeb = 32;

class ParamNarrower {
 public:
  explicit ParamNarrower(Graph& graph)
      : graph_(graph),
        cfg_(graph),
        home_(DefiningBlocks(graph, cfg_)),
        sources_(IncomingArguments(graph, cfg_)) {}

  void Run() {
    std::map<ValueId, ValueId> narrowed;
    for (const BlockId block : cfg_.order) {
      if (cfg_.loop_of[block] == kNone) continue;
      for (const ValueId id : graph_.blocks[block].ops) {
        const Op& op = graph_.ops[id];
        if (op.code == Opcode::kFloatResize && op.type == Type::kF32 &&
            IsFedBySingles(op.operands[0])) {
          narrowed[id] = op.operands[0];
        }
      }
    }
    if (narrowed.empty()) return;
    for (auto& [id, value] : narrowed) value = TwinOf(value);
    Replacements replacements(graph_);
    for (const auto& [id, twin] : narrowed) replacements.Replace(id, twin);
    replacements.Apply(graph_, cfg_);
  }

 private:
  [[nodiscard]] bool IsJoined(ValueId value) const {
    return graph_.ops[value].code == Opcode::kParam && graph_.ops[value].type == Type::kF64 &&
           !sources_[value].empty();
  }

  [[nodiscard]] bool IsFedBySingles(ValueId root) const {
    if (!IsJoined(root)) return false;
    std::set<ValueId> web = {root};
    for (std::vector<ValueId> work = {root}; !work.empty();) {
      const ValueId param = work.back();
      work.pop_back();
      for (const ValueId source : sources_[param]) {
        if (web.insert(source).second && IsJoined(source)) work.push_back(source);
      }
      if (web.size() > kMaxNarrowedWeb) return false;
    }
    return std::ranges::any_of(web, [&](ValueId id) { return SingleBehind(graph_, id) != kNone; });
  }

  // `value` as a float32, for an edge out of `block`.
  ValueId Narrowed(ValueId value, BlockId block) {
    if (IsJoined(value)) return TwinOf(value);
    if (const ValueId single = SingleBehind(graph_, value); single != kNone) return single;
    const ValueId id =
        graph_.Add({.code = Opcode::kFloatResize, .type = Type::kF32, .operands = {value}});
    graph_.blocks[block].ops.insert(graph_.blocks[block].ops.end() - 1, id);
    return id;
  }

  ValueId TwinOf(ValueId param) {
    if (const auto found = twins_.find(param); found != twins_.end()) return found->second;
    const BlockId block = home_[param];
    const std::vector<ValueId>& params = graph_.blocks[block].params;
    const auto index = static_cast<size_t>(std::ranges::find(params, param) - params.begin());
    const size_t place = params.size();
    const ValueId twin = twins_[param] = graph_.AddParam(block, Type::kF32);
    for (const BlockId from : cfg_.predecessors[block]) {
      for (size_t arm = 0; arm < graph_.Terminator(from).arms.size(); ++arm) {
        if (graph_.Terminator(from).arms[arm].target != block) continue;
        const ValueId single = Narrowed(graph_.Terminator(from).arms[arm].arguments[index], from);
        // That may have given this block further twins.
        std::vector<ValueId>& arguments = graph_.Terminator(from).arms[arm].arguments;
        arguments.resize(std::max(arguments.size(), place + 1), kNone);
        arguments[place] = single;
      }
    }
    return twin;
  }

  Graph& graph_;
  const Cfg cfg_;
  const std::vector<BlockId> home_;
  const std::vector<std::vector<ValueId>> sources_;
  std::map<ValueId, ValueId> twins_;
};

}  // namespace

void NarrowParams(Graph& graph) { ParamNarrower(graph).Run(); }

}  // namespace seamjit::ir
