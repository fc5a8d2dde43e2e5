#include "exec/specialize/specialize.h"

#include "exec/regions/region.h"
#include "exec/specialize/calls/calls.h"
#include "exec/specialize/calls/foreign.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/pacing.h"
#include "exec/specialize/walker.h"
#include "interp/unboxing.h"

namespace seamjit::exec {
namespace {

using namespace specialize;  // NOLINT(google-build-using-namespace)

constexpr int kMaxRounds = 200;
// With this many versions, a new one also takes the types of the old wherever it can.
constexpr size_t kVersionsBeforeJoining = 4;

// A fixed extent that has changed once is not fixed.
void ForgetChangedExtents(ValueType& type, const ValueType& earlier) {
  if (type.form != earlier.form || type.kinds != earlier.kinds || type.rank() != earlier.rank() ||
      type.items.size() != earlier.items.size()) {
    return;
  }
  type.extents = Join(type, earlier).extents;
  type.extents.resize(earlier.extents.size(), kAnyExtent);
  for (size_t i = 0; i < type.items.size(); ++i)
    ForgetChangedExtents(type.items[i], earlier.items[i]);
}

std::vector<ValueType> EntryTypes(Knowledge& knowledge, const Plan& plan, const EntryPoint& entry,
                                  PyObject* const* registers) {
  const std::vector<bool>& live = plan.LiveAt({entry.block, 0});
  const bool is_loop = entry.loop != kNone;
  const std::set<Register> used =
      is_loop ? RegistersOf(plan, entry.loop).used : std::set<Register>{};
  std::vector<ValueType> types(plan.register_count, {{.form = Form::kUntouched}});
  for (Register held = 0; held < plan.register_count; ++held) {
    const bool is_local = held < plan.local_count;
    if (is_loop ? !used.contains(held) || (!is_local && !live[held]) : registers[held] == nullptr) {
      continue;
    }
    PyObject* value = registers[held] != nullptr ? registers[held] : Unbound();
    ValueType& type = types[held];
    if (!live[held]) {
      type = IsDisposable(value)
                 ? ValueType{{.form = Form::kDead}}
                 : ValueType{{.constant = PyArray_CheckExact(value)
                                              ? reinterpret_cast<PyObject*>(&PyArray_Type)
                                              : nullptr,
                              .maybe_unbound = true}};
      continue;
    }
    type = interp::TypeOf(value, !is_local);
    for (const auto& region : entry.versions) {
      const ValueType& earlier = region->spec().entry_types[held];
      ForgetChangedExtents(type, earlier);
      const bool is_similar = type.form == earlier.form && Join(type, earlier).form == type.form;
      if (entry.versions.size() >= kVersionsBeforeJoining && is_similar &&
          (type.form != Form::kScalar || entry.versions.size() >= 2 * kVersionsBeforeJoining)) {
        type = Join(type, earlier);
      }
    }
    knowledge.AssignAliasSets(type, value);
  }
  return types;
}

void EnterRegion(Tracer& t, Unit& unit, const EntryPoint& entry, PyObject* const* registers) {
  FrameState frame{&unit, kNone, {entry.block, 0}, Refs(unit.plan.register_count)};
  int word = 0;
  for (Register held = 0; held < unit.plan.register_count; ++held) {
    const ValueType& type = t.spec.entry_types[held];
    Ref& value = frame.registers[held];
    if (type.form == Form::kUntouched) {
      if (held >= unit.plan.local_count) continue;
      value = entry.loop != kNone
                  ? Untouched()
                  : Make({{.form = Form::kScalar, .kinds = Only(kUnboundKind)}, Ids(4, kNone)});
      continue;
    }
    value = t.ReadWords(type, word);
    if ((type.form != Form::kObject && type.form != Form::kScalar) || type.maybe_unbound ||
        registers[held] == nullptr)
      continue;
    Value rooted = *value;
    rooted.path = Path{.source = Source::kRegister, .index = held};
    rooted.sample = registers[held];
    value = Make(std::move(rooted));
  }
  t.state.frames = {std::move(frame)};
}

// Nothing if the round ended early. `enter` starts the region's own graph.
std::optional<RegionSpec> BuildGraphs(Knowledge& knowledge, std::vector<ValueType> entry_types,
                                      int loop, const std::function<void(Tracer&)>& enter) try {
  RegionSpec spec;
  spec.entry_types = std::move(entry_types);
  spec.constants = {Unbound()};
  knowledge.changed = false;
  for (size_t number = 0; number <= knowledge.callees.size(); ++number) {
    Tracer t(knowledge, spec, static_cast<int>(number));
    if (number == 0) {
      enter(t);
    } else {
      EnterNativeCallee(t);
    }
    t.graph.name = t.frame().unit->graph().name;
    Walker(t, number == 0 ? loop : kNone).Run();
    spec.graphs.push_back(t.Finish());
    PaceSafepoints(spec.graphs.back());
  }
  spec.sites = knowledge.sites;
  return spec;
} catch (const Restart&) {
  return std::nullopt;
}

RegionSpec UntilSettled(const Knowledge& knowledge,
                        const std::function<std::optional<RegionSpec>()>& round) {
  for (int count = 0; count < kMaxRounds; ++count) {
    std::optional<RegionSpec> spec = round();
    if (spec && !knowledge.changed) return *std::move(spec);
  }
  throw Unsupported("its types do not settle");
}

}  // namespace

RegionSpec Specialise(Unit& unit, const EntryPoint& entry, PyObject* const* registers) {
  Knowledge knowledge;
  std::vector<ValueType> entry_types = EntryTypes(knowledge, unit.plan, entry, registers);
  return UntilSettled(knowledge, [&] {
    std::optional<RegionSpec> spec =
        BuildGraphs(knowledge, entry_types, entry.loop,
                    [&](Tracer& t) { EnterRegion(t, unit, entry, registers); });
    if (!spec || entry.loop == kNone) return spec;
    // A loop can then be entered with any types that it reaches by itself.
    const int header = knowledge.SiteNumber(unit, {entry.block, 0}, kNone);
    for (const auto& [slot, type] : knowledge.loops[{0, header}]) {
      ValueType& entered = entry_types[slot.second];
      PyObject* value = registers[slot.second];
      if (Matches(Join(entered, type), value != nullptr ? value : Unbound()))
        knowledge.Widen(entered, type);
    }
    return spec;
  });
}

RegionSpec SpecialiseDirect(Unit& unit, const DirectSample& sample) {
  Knowledge knowledge;
  std::vector<ValueType> types = sample.types;
  for (size_t i = 0; i < types.size(); ++i) {
    if (sample.arrays[i]) knowledge.AssignAliasSets(types[i], sample.arrays[i].ptr());
  }
  const auto enter = [&](Tracer& t) {
    t.spec.foreign_result = &sample.signature->result;
    const Refs arguments = ForeignParameters(t, sample.signature->parameters);
    t.Emit(Opcode::kGilFree, {});
    EnterWithArguments(t, unit, sample.function, arguments);
  };
  return UntilSettled(knowledge, [&] { return BuildGraphs(knowledge, types, kNone, enter); });
}

}  // namespace seamjit::exec
