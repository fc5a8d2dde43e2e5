#include "exec/specialize/calls/opaque_calls.h"

#include "exec/specialize/objects/builtin_methods.h"
#include "exec/specialize/objects/objects.h"
#include "interp/linked_frames.h"

namespace seamjit::exec::specialize {
namespace {

// The header of a plain array that is an input is checked with the inputs.
Ids ArraysToWatch(Tracer& t, bool has_records) {
  Ids arrays = WatchedArrays(t);
  if (!has_records) {
    std::erase_if(arrays, [&](Id array) { return t.OpOf(array).code == Opcode::kInput; });
  }
  return arrays;
}

// The first of the region's calls that watches these arrays, if they are the same on every pass.
int LastingWatch(const Tracer& t, const Ids& arrays) {
  const Ids& on_entry = t.graph.blocks[1].ops;
  const auto lasts = [&](Id array) {
    return t.KnownInt(array) || std::ranges::count(on_entry, array) != 0;
  };
  if (t.graph_number != 0 || !std::ranges::all_of(arrays, lasts)) return kNone;
  const std::vector<OpaqueCall>& calls = t.spec.opaque_calls;
  return static_cast<int>(std::ranges::find(calls, arrays, &OpaqueCall::arrays) - calls.begin());
}

}  // namespace

Id EmitOpaqueCall(Tracer& t, const Step& step) {
  if (step.code != Opcode::kPyCall || t.feedback().opaque_calls_in_a_row == 0) return kNone;
  Unit& unit = *t.frame().unit;
  OpaqueCall call{.site = t.site,
                  .feedback = &t.feedback(),
                  .stats = &unit.program.stats,
                  .keywords = unit.runtime.KeywordsOf(step.op)};
  for (int site = t.site; site != kNone; site = t.knowledge.sites[site].caller) {
    const Site& level = t.knowledge.sites[site];
    call.frames.insert(call.frames.begin(), level.unit->runtime.FrameAt(level.step().op));
    if (call.frames.front() == nullptr) throw py::error_already_set();
    call.frame_count += LinkedFrames::CountIn(call.frames.front());
  }
  PyObject* descriptor = UnboundDescriptor(*t.state.operands[0]);
  if (descriptor != nullptr) t.state.operands[0] = Ref(t.state.operands[0]->items[0]);
  Ids words = BoxOperands(t);
  if (descriptor != nullptr) words.insert(words.begin(), t.Constant(descriptor));
  call.passes_receiver = descriptor != nullptr;
  call.operand_count = words.size();
  call.positional_count = words.size() - 1 - unit.graph().ops[step.op].keys.size();

  const bool has_records = std::ranges::any_of(
      t.spec.inputs, [](const Input& input) { return HoldsRecords(input.type); });
  call.arrays = ArraysToWatch(t, has_records);
  call.lasting_watch = LastingWatch(t, call.arrays);
  words.insert(words.end(), call.arrays.begin(), call.arrays.end());
  t.spec.opaque_calls.push_back(std::move(call));
  return t.Emit(Opcode::kCallOpaque, words, Type::kVoid, std::ssize(t.spec.opaque_calls) - 1);
}

}  // namespace seamjit::exec::specialize
