#include "exec/specialize/calls.h"

#include <algorithm>
#include <utility>

#include "exec/jit_function.h"
#include "exec/settings.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/harmless_ops.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/objects.h"
#include "exec/specialize/walker.h"
#include "interp/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

constexpr size_t kMaxInlineDepth = 12;
// Past this many ops, further helpers are called rather than inlined.
constexpr size_t kInlineBudget = 6000;

int CellCount(const Unit& unit) {
  return reinterpret_cast<PyCodeObject*>(unit.code.ptr())->co_nfreevars;
}

Ref ClosureCell(Tracer& t, const Value& function, int index) {
  if (Ref cell = CellOfNewFunction(t, function, index)) return cell;
  if (function.path) {
    if (Ref cell = Assume(t, &function, {.source = Source::kClosureCell, .index = index}))
      return cell;
  }
  const Id closure = LoadField(t, function.object(), offsets::kFunctionClosure, Type::kPtr);
  return MakeObject(t.Emit(Opcode::kHeapLoad, {closure, function.object()}, Type::kObject,
                           offsets::kTupleItems + (8L * index), "ptr"));
}

// The callee's parameters. Nothing if CPython must bind them.
std::optional<Refs> BindArguments(Tracer& t, const Refs& arguments,
                                  const std::vector<std::string>& keys, const Unit& unit,
                                  const Value& function) {
  const std::vector<std::string_view> keywords(keys.begin(), keys.end());
  const std::optional<Binding> binding =
      unit.signature.Bind(arguments.size() - keys.size(), keywords);
  if (!binding || unit.signature.has_kwargs()) return std::nullopt;
  Refs parameters;
  for (const int source : binding->sources) {
    const Path path{.source = Source::kDefault,
                    .index = static_cast<int>(parameters.size()),
                    .signature = &unit.signature};
    if (source == kFromDefault && !function.path) return std::nullopt;
    parameters.push_back(source == kFromDefault ? Assume(t, &function, path) : arguments[source]);
    if (!parameters.back()) return std::nullopt;
  }
  if (unit.signature.has_varargs()) {
    Refs rest;
    for (const int source : binding->extra_positional) rest.push_back(arguments[source]);
    parameters.push_back(MakeGroup(Form::kTuple, rest));
  }
  return parameters;
}

// The same, from the operands after the first.
std::optional<Refs> BindArguments(Tracer& t, const Step& step, const Unit& unit,
                                  const Value& function) {
  return BindArguments(t, {t.state.operands.begin() + 1, t.state.operands.end()},
                       t.frame().unit->graph().ops[step.op].keys, unit, function);
}

FrameState NewFrame(Tracer& t, Unit& unit, int caller, Refs parameters, const Refs& cells) {
  parameters.resize(unit.plan.local_count - cells.size(), MakeScalar(t, kUnboundKind));
  parameters.insert(parameters.end(), cells.begin(), cells.end());
  parameters.resize(unit.plan.register_count);
  return {&unit, caller, {}, std::move(parameters)};
}

Refs ClosureCells(Tracer& t, const Unit& unit, const Value& function) {
  Refs cells;
  for (int i = 0; i < CellCount(unit); ++i) cells.push_back(ClosureCell(t, function, i));
  return cells;
}

// Both leave the result in the call's register, and are false if no path returns.
bool Inline(Tracer& t, Unit& unit, const Value& function, Refs parameters) {
  const int site = t.site;
  const int64_t gain_before = t.spec.gain;
  FrameState frame =
      NewFrame(t, unit, site, std::move(parameters), ClosureCells(t, unit, function));
  t.state.frames.push_back(std::move(frame));
  t.state.operands.clear();
  const bool returns = Walker(t).Run();
  t.site = site;
  if (t.spec.gain < gain_before && settings.warmup != 0 && !unit.program.strict) {
    t.knowledge.Note(t.knowledge.generic_sites, site);
  }
  t.spec.gain += 30 * t.feedback().runs;
  return returns;
}

bool CallNatively(Tracer& t, const Step& step, Unit& unit, const Value& function, Refs parameters) {
  PyObject* fixed = nullptr;
  if (function.path) {
    fixed = function.sample;
    t.Guard(IsObject(t, function.object(), fixed), Reason::kCallee);
  } else {
    std::ranges::copy(ClosureCells(t, unit, function), std::back_inserter(parameters));
  }
  t.state.operands = std::move(parameters);
  t.Settle();
  for (size_t i = 0; i < t.state.operands.size(); ++i) KeepIdentity(t, i);
  std::vector<NativeCallee>& callees = t.knowledge.callees;
  auto callee = std::ranges::find_if(callees, [&](const NativeCallee& known) {
    return known.unit == &unit && known.function == fixed;
  });
  if (callee == callees.end()) {
    callee = callees.insert(callee, {&unit, fixed, {}, {}});
    for (const Ref& value : t.state.operands) callee->locals.push_back(TypeOf(*value));
  }
  Ids words;
  for (size_t i = 0; i < callee->locals.size(); ++i) {
    t.knowledge.Widen(callee->locals[i], TypeOf(*t.state.operands[i]));
    Flatten(*Convert(t, t.state.operands[i], callee->locals[i]), words);
  }
  t.state.operands.clear();
  const std::set<int>& run_python = t.knowledge.graphs_that_run_python;
  const bool may_change_arrays = run_python.upper_bound(0) != run_python.end();
  t.Guard(t.Emit(Opcode::kEnterCall, may_change_arrays ? WatchedArrays(t) : Ids{t.Int(0)},
                 Type::kVoid, t.site),
          Reason::kResources);
  const Id returned =
      t.Emit(Opcode::kCallNative, words, Type::kVoid, 1 + (callee - callees.begin()));
  // A callee that exits has put its own frames inside this one.
  t.TakeCheckpoint();
  t.Guard(returned, Reason::kCallee);
  if (!callee->result) {
    t.Terminate(Opcode::kUnreachable, {});
    return false;
  }
  int word = 0;
  t.frame().registers[step.result] = t.ReadWords(*callee->result, word);
  t.Emit(Opcode::kLeaveCall, {}, Type::kVoid, t.site);
  t.TakeCheckpoint(true);
  if (t.knowledge.callees_drop_objects.contains(&unit)) t.NoteDrop(Finaliser::kUnlikely);
  t.spec.gain += 30 * t.feedback().runs;
  return true;
}

bool Call(Tracer& t, const Step& step, Unit& unit, const Value& function, Refs parameters) {
  const bool is_recursive = std::ranges::any_of(
      t.state.frames, [&](const FrameState& frame) { return frame.unit == &unit; });
  if (is_recursive || t.state.frames.size() >= kMaxInlineDepth ||
      t.graph.ops.size() > kInlineBudget) {
    return CallNatively(t, step, unit, function, std::move(parameters));
  }
  return Inline(t, unit, function, std::move(parameters));
}

Ref TakeResult(Tracer& t, const Step& step) {
  return std::exchange(t.frame().registers[step.result], {});
}

// The region can find the callee on entry, and check it there.
std::optional<Ref> CallKnown(Tracer& t, const Step& step, Ref function) {
  Unit& caller = *t.frame().unit;
  Unit* unit = nullptr;
  if (IsJitFunction(function->sample)) {
    JitFunction& jitted = *AsJitFunction(function->sample);
    if (jitted.program == nullptr || !PyFunction_Check(jitted.original)) return std::nullopt;
    t.spec.kept_alive.append(function->sample);
    unit = jitted.program->UnitFor(jitted.original);
    function = Assume(t, function.get(), {.source = Source::kOriginal});
  } else if (PyFunction_Check(function->sample)) {
    unit = caller.program.HelperUnitFor(function->sample, caller);
  }
  if (unit == nullptr || !function || t.Failed(Reason::kChanged) || t.Failed(Reason::kCallee)) {
    return std::nullopt;
  }
  if (AssumeIdentity(t, function.get(), {.source = Source::kCode}) != unit->code.ptr()) {
    throw Restart();
  }
  AssumeIdentity(t, function.get(), {.source = Source::kGlobalsOf});
  std::optional<Refs> parameters = BindArguments(t, step, *unit, *function);
  if (!parameters) return std::nullopt;
  return Call(t, step, *unit, *function, *std::move(parameters)) ? TakeResult(t, step) : nullptr;
}

// A switch layer over the functions that the executor saw called here.
std::optional<Ref> CallSeen(Tracer& t, const Step& step, const Ref& callee) {
  const std::vector<Unit*> units = t.feedback().Callees();
  const Ref function = MakeObject(callee->object());
  const auto binds = [&](Unit* unit) {
    return BindArguments(t, step, *unit, *function).has_value();
  };
  if (units.empty() || !std::ranges::all_of(units, binds)) return std::nullopt;
  t.Guard(HasType(t, function->object(), &PyFunction_Type), Reason::kCallee);
  const Id code = LoadField(t, function->object(), offsets::kFunctionCode, Type::kPtr);
  const Id globals = LoadField(t, function->object(), offsets::kFunctionGlobals, Type::kPtr);
  Id arm = t.Int(std::ssize(units));
  std::vector<ir::Edge> edges;
  for (Unit* unit : units) {
    const Id matches =
        t.And(IsObject(t, code, unit->code.ptr()), IsObject(t, globals, unit->globals.ptr()));
    arm = t.Select(matches, t.Int(std::ssize(edges)), arm);
    edges.push_back({t.graph.AddBlock()});
  }
  t.Guard(t.Lt(arm, t.Int(std::ssize(units))), Reason::kCallee);
  if (edges.size() == 1) {
    t.Jump(edges[0].target);
  } else {
    t.Terminate(Opcode::kSwitchLayer, {arm}, edges);
  }
  const State before = t.state;
  std::vector<Branch> returns;
  for (size_t i = 0; i < units.size(); ++i) {
    t.Continue({edges[i].target, before});
    if (Call(t, step, *units[i], *function, *BindArguments(t, step, *units[i], *function))) {
      if (!t.state.checkpoint) t.TakeCheckpoint(true);
      returns.push_back(t.Suspend());
    }
  }
  return Merge(t, std::move(returns)) ? TakeResult(t, step) : nullptr;
}

}  // namespace

std::optional<Ref> CallFunction(Tracer& t, const Step& step) {
  const Ref callee = t.state.operands[0];
  if (!callee->Is(Form::kObject)) return std::nullopt;
  if (callee->path) {
    if (std::optional<Ref> result = CallKnown(t, step, callee)) return result;
  }
  return CallSeen(t, step, callee);
}

void EnterWithArguments(Tracer& t, Unit& unit, PyObject* object, const Refs& arguments) {
  t.site = t.knowledge.SiteNumber(unit, {}, kNone);
  const Ref function = FixedObject(t, object);
  const bool has_its_code =
      AssumeIdentity(t, function.get(), {.source = Source::kCode}) == unit.code.ptr();
  const std::optional<Refs> parameters = BindArguments(t, arguments, {}, unit, *function);
  if (!has_its_code || !parameters) throw Unsupported("Python must bind its arguments");
  t.state.frames = {NewFrame(t, unit, kNone, *parameters, ClosureCells(t, unit, *function))};
}

void EnterNativeCallee(Tracer& t) {
  const NativeCallee callee = t.knowledge.callees[t.graph_number - 1];
  t.site = t.knowledge.SiteNumber(*callee.unit, {}, kNone);
  Refs parameters;
  int word = 0;
  for (const ValueType& type : callee.locals) parameters.push_back(t.ReadWords(type, word));
  Refs cells;
  if (callee.function != nullptr) {
    cells = ClosureCells(t, *callee.unit, *FixedObject(t, callee.function));
  } else {
    cells.assign(parameters.end() - CellCount(*callee.unit), parameters.end());
    parameters.resize(parameters.size() - cells.size());
  }
  t.state.frames = {NewFrame(t, *callee.unit, kNone, parameters, cells)};
  t.BeginOp();
  t.EmitChecked(Opcode::kSafepoint, {t.Int(std::ssize(callee.unit->graph().ops))},
                Reason::kChanged);
}

Ids NativeResults(Tracer& t) {
  std::optional<ValueType>& result = t.knowledge.callees[t.graph_number - 1].result;
  const ValueType type = TypeOf(*t.state.operands[0]);
  if (!result) {
    result = type;
    t.knowledge.changed = true;
  }
  t.knowledge.Widen(*result, type);
  Ids words;
  Flatten(*Convert(t, t.state.operands[0], *result), words);
  return words;
}

}  // namespace seamjit::exec::specialize
