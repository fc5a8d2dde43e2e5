#include "ir/pipeline.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <variant>

#include "ir/passes/carry_stores.h"
#include "ir/passes/dispatch_ladders.h"
#include "ir/passes/eliminate_exceptions.h"
#include "ir/passes/estimate_distances.h"
#include "ir/passes/expand_modulos.h"
#include "ir/passes/expand_powers.h"
#include "ir/passes/fold.h"
#include "ir/passes/hoist_guards.h"
#include "ir/passes/hoist_safepoints.h"
#include "ir/passes/hold_gil.h"
#include "ir/passes/insert_releases.h"
#include "ir/passes/interpret_to_execute.h"
#include "ir/passes/join_latches.h"
#include "ir/passes/pin_effects.h"
#include "ir/passes/prove_checks.h"
#include "ir/passes/reduce_divisions.h"
#include "ir/passes/release_in_arms.h"
#include "ir/passes/remove_dead.h"
#include "ir/passes/share_values.h"
#include "ir/passes/simplify.h"
#include "ir/passes/sink_guards.h"
#include "ir/passes/thin_safepoints.h"
#include "ir/passes/thread_loops.h"
#include "ir/passes/unroll_loops.h"
#include "ir/skipped_passes.h"
#include "ir/verifier.h"

namespace seamjit::ir {
namespace {

struct Pass {
  std::string_view name;
  Level level;
  std::variant<void (*)(Graph&), void (*)(Graph&, Evaluator&)> run;
  bool is_required = false;  // The others only make code faster.
};

constexpr bool kRequired = true;

constexpr auto kPipeline = std::to_array<Pass>({
    {"interpret-to-execute", Level::kGeneric, InterpretToExecute, kRequired},
    {"fold", Level::kGeneric, Fold},
    {"switch-dispatch", Level::kGeneric, DispatchLadders},
    // After switch-dispatch: a release between two tests would end a ladder.
    {"release-in-arms", Level::kGeneric, ReleaseInArms},

    // First: a redundant parameter hides that a value is constant, shared or invariant.
    {"simplify", Level::kSpecialised, Simplify},
    // Before the two below, which share its guards and join the blocks that it leaves.
    {"eliminate-exceptions", Level::kSpecialised, EliminateExceptions},
    {"share-values", Level::kSpecialised, ShareValues},
    // Again: arguments that were only equal are now the same value.
    {"simplify", Level::kSpecialised, Simplify},
    // Before hoist-guards: a safepoint in a loop pins its loads.
    {"hoist-safepoints", Level::kSpecialised, HoistSafepoints},
    // After hoist-safepoints, which has charged a short loop's cost to its parent.
    {"unroll-loops", Level::kSpecialised, UnrollLoops},
    // After the last pass that moves a writer.
    {"pin-effects", Level::kSpecialised, PinEffects},
    // Again: tokens tell which loads are the same.
    {"share-values", Level::kSpecialised, ShareValues},
    // Once only: a second run would not know which exact ops the first one had speculated.
    {"hoist-guards", Level::kSpecialised, HoistGuards},
    // Again: checks from different arms and loops have met in the preheaders.
    {"share-values", Level::kSpecialised, ShareValues},
    // The passes that follow change edges and writers.
    {"unpin-effects", Level::kSpecialised, UnpinEffects, kRequired},
    // After sharing and hoisting, to which a power is still one op.
    {"estimate-distances", Level::kSpecialised, EstimateDistances},
    {"expand-powers", Level::kSpecialised, ExpandPowers},
    {"expand-modulos", Level::kSpecialised, ExpandModulos, kRequired},
    {"carry-stores", Level::kSpecialised, CarryStores},
    {"sink-guards", Level::kSpecialised, SinkGuards},
    {"reduce-divisions", Level::kSpecialised, ReduceDivisions},
    // Before thin-safepoints, whose second way round is meant to become an outer loop.
    {"join-latches", Level::kSpecialised, JoinLatches},
    // After every pass that exits through a loop.entry, and while loops are plain counted ones.
    {"thread-loops", Level::kSpecialised, ThreadLoops},
    // After every pass that moves a load or reads bounds from checks.
    {"prove-checks", Level::kSpecialised, ProveChecks},
    // After hoist-guards: its loops are no longer plain counted ones.
    {"thin-safepoints", Level::kSpecialised, ThinSafepoints},
    // After hoisting, which needs the loop.entry markers.
    {"remove-dead", Level::kSpecialised, RemoveDead},
    // Late: it depends on the final lifetimes.
    {"insert-releases", Level::kSpecialised, InsertReleases, kRequired},
    // Last: counting references needs the GIL too.
    {"hold-gil", Level::kSpecialised, HoldGil},
});

void Check(const Graph& graph, std::string_view when, std::string_view pass) {
  try {
    Verify(graph);
  } catch (const std::logic_error& fault) {
    throw std::logic_error(std::string(when) + " " + std::string(pass) + ": " + fault.what());
  }
}

// A pass trusts its input, so the first one's is verified too.
void Run(const Pass& pass, bool is_first, Graph& graph, const PassContext& context) {
  if (context.verify && is_first) Check(graph, "before", pass.name);
  if (IsSkipped(pass.name)) return;
  if (const auto* run = std::get_if<0>(&pass.run)) {
    (*run)(graph);
  } else {
    if (context.evaluator == nullptr) throw std::logic_error("a pass lacks its evaluator");
    std::get<1>(pass.run)(graph, *context.evaluator);
  }
  if (context.verify) Check(graph, "after", pass.name);
  if (context.observe) context.observe(pass.name, graph);
}

}  // namespace

void RunPipeline(Level level, Graph& graph, const PassContext& context) {
  bool is_first = true;
  for (const Pass& pass : kPipeline) {
    if (pass.level != level) continue;
    Run(pass, is_first, graph, context);
    is_first = false;
  }
}

void RunPass(std::string_view name, Graph& graph, const PassContext& context) {
  const auto* pass = std::ranges::find(kPipeline, name, &Pass::name);
  if (pass == kPipeline.end()) {
    throw std::invalid_argument("no pass is named '" + std::string(name) + "'");
  }
  Run(*pass, /*is_first=*/true, graph, context);
}

void RunPassesAfter(std::string_view name, Graph& graph, const PassContext& context) {
  const auto* last_done = std::ranges::find(kPipeline, name, &Pass::name);
  for (const auto* pass = last_done + 1; pass < kPipeline.end(); ++pass) {
    Run(*pass, pass == last_done + 1, graph, context);
  }
}

std::vector<std::string> OptionalPassNames() {
  std::vector<std::string> names;
  for (const Pass& pass : kPipeline) {
    if (!pass.is_required && std::ranges::count(names, pass.name) == 0)
      names.emplace_back(pass.name);
  }
  names.emplace_back(kVectorise);
  return names;
}

std::vector<std::string> PassNames(Level level) {
  std::vector<std::string> names;
  for (const Pass& pass : kPipeline) {
    if (pass.level == level && std::ranges::count(names, pass.name) == 0) {
      names.emplace_back(pass.name);
    }
  }
  return names;
}

}  // namespace seamjit::ir
