#include "exec/specialize/calls/calls.h"

#include <algorithm>
#include <utility>

#include "exec/executor/indirect_calls.h"
#include "exec/jit_function.h"
#include "exec/known_callables.h"
#include "exec/runtime/fields.h"
#include "exec/settings.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/objects/harmless_ops.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/walker.h"
#include "interp/layout/object_layout.h"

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

// Null if CPython must find it.
Ref DefaultOf(Tracer& t, const Value& function, const Unit& unit, int parameter) {
  if (function.path) {
    if (Ref value =
            Assume(t, &function,
                   {.source = Source::kDefault, .index = parameter, .signature = &unit.signature}))
      return value;
  }
  const int64_t from_end =
      reinterpret_cast<PyCodeObject*>(unit.code.ptr())->co_argcount - parameter;
  if (from_end <= 0 || t.state.frames.empty() || t.Failed(Reason::kCallee)) return nullptr;
  const Id owner = function.object();
  const Id defaults = LoadField(t, owner, offsets::kFunctionDefaults, Type::kPtr);
  t.Guard(t.IsNonZero(t.AddressOf(defaults)), Reason::kCallee);
  const Id index =
      t.Sub(LoadFixed(t, defaults, owner, offsets::kSize, Type::kI64, "i64"), t.Int(from_end));
  t.Guard(t.Le(t.Int(0), index), Reason::kCallee);
  return HeldByHeap(t, LoadFixed(t, t.Offset(defaults, t.Mul(index, t.Int(8))), owner,
                                 offsets::kTupleItems, Type::kObject));
}

std::optional<Binding> BindingOf(const PythonCall& call, const Unit& unit) {
  const std::vector<std::string_view> keywords(call.keywords.begin(), call.keywords.end());
  if (unit.signature.has_kwargs()) return std::nullopt;
  return unit.signature.Bind(call.arguments.size() - keywords.size(), keywords);
}

// The callee's parameters. Nothing if CPython must bind them.
std::optional<Refs> BindArguments(Tracer& t, const PythonCall& call, const Unit& unit) {
  const std::optional<Binding> binding = BindingOf(call, unit);
  if (!binding) return std::nullopt;
  Refs parameters;
  for (const int source : binding->sources) {
    parameters.push_back(source == kFromDefault ? DefaultOf(t, *call.function, unit,
                                                            static_cast<int>(parameters.size()))
                                                : call.arguments[source]);
    if (!parameters.back()) return std::nullopt;
  }
  if (unit.signature.has_varargs()) {
    Refs rest;
    for (const int source : binding->extra_positional) rest.push_back(call.arguments[source]);
    parameters.push_back(MakeGroup(Form::kTuple, rest));
  }
  return parameters;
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
  // Leaving the helper to CPython has its price too.
  if (t.spec.gain + (120 * t.feedback().runs) < gain_before && settings.warmup != 0 &&
      !unit.program.strict) {
    t.knowledge.Note(t.knowledge.generic_sites, site);
  }
  t.spec.gain += 30 * t.feedback().runs;
  return returns;
}

bool CallNatively(Tracer& t, Unit& unit, const Value& function, Refs parameters) {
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
  const Ref result = t.ReadWords(*callee->result, word);
  if (t.ResultRegister() != kNone) t.frame().registers[t.ResultRegister()] = result;
  t.Emit(Opcode::kLeaveCall, {}, Type::kVoid, t.site);
  t.TakeCheckpoint(true);
  if (t.knowledge.callees_drop_objects.contains(&unit)) t.NoteDrop(Finaliser::kUnlikely);
  t.spec.gain += 30 * t.feedback().runs;
  return true;
}

bool Call(Tracer& t, Unit& unit, const Value& function, Refs parameters) {
  const bool is_recursive = std::ranges::any_of(
      t.state.frames, [&](const FrameState& frame) { return frame.unit == &unit; });
  // Inlining one level of each of several functions that call one another would multiply the code.
  const bool has_own_graph =
      std::ranges::count(t.knowledge.callees, &unit, &NativeCallee::unit) != 0;
  if (is_recursive || has_own_graph || t.state.frames.size() >= kMaxInlineDepth ||
      t.graph.ops.size() > kInlineBudget) {
    return CallNatively(t, unit, function, std::move(parameters));
  }
  return Inline(t, unit, function, std::move(parameters));
}

// A switch layer over the functions that the executor saw called here.
std::optional<Ref> CallSeen(Tracer& t, PythonCall call) {
  std::vector<Unit*> units = t.feedback().Callees();
  const Id function = call.function->object();
  call.function = MakeObject(function);
  const auto binds = [&](Unit* unit) {
    const std::optional<Binding> binding = BindingOf(call, *unit);
    if (!binding) return false;
    const int loadable = t.Failed(Reason::kCallee)
                             ? 0
                             : reinterpret_cast<PyCodeObject*>(unit->code.ptr())->co_argcount;
    return std::find(binding->sources.begin() + loadable, binding->sources.end(), kFromDefault) ==
           binding->sources.end();
  };
  // A site that also sees partials or methods has callees that belong to its other arms.
  if (t.feedback().Operand(0).types.size() > 1 && !t.Failed(Reason::kCallee))
    std::erase_if(units, std::not_fn(binds));
  if (units.empty() || !std::ranges::all_of(units, binds)) return std::nullopt;
  t.Guard(HasType(t, function, &PyFunction_Type), Reason::kCallee);
  const Id code = LoadField(t, function, offsets::kFunctionCode, Type::kPtr);
  const Id globals = LoadField(t, function, offsets::kFunctionGlobals, Type::kPtr);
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
    if (Call(t, *units[i], *call.function, BindArguments(t, call, *units[i]).value_or(Refs{}))) {
      if (!t.state.checkpoint) t.TakeCheckpoint(true);
      returns.push_back(t.Suspend());
    }
  }
  return Merge(t, std::move(returns)) ? t.TakeResult() : nullptr;
}

// `method` is a bound method's object.
void OpenMethod(Tracer& t, Id method, PythonCall& call) {
  call.function =
      HeldByHeap(t, LoadField(t, method, offsetof(PyMethodObject, im_func), Type::kObject));
  call.arguments.insert(
      call.arguments.begin(),
      MakeObject(LoadField(t, method, offsetof(PyMethodObject, im_self), Type::kObject)));
}

void OpenPartial(Tracer& t, Id partial, const Feedback::PartialShape& shape, PythonCall& call) {
  const auto member = [&](const char* name) {
    return LoadField(t, partial, MemberOffset(PartialType(), name), Type::kObject);
  };
  const Id positional = member("args");
  const auto count = static_cast<int64_t>(shape.positional);
  t.Guard(t.Eq(LoadField(t, positional, offsets::kSize, Type::kI64, "i64"), t.Int(count)),
          Reason::kCallee);
  for (int64_t i = count; i-- > 0;) {
    call.arguments.insert(
        call.arguments.begin(),
        HeldByHeap(t, LoadField(t, positional, offsets::kTupleItems + (8 * i), Type::kObject)));
  }
  const Id keywords = member("keywords");
  const Id keyword_count = t.Int(std::ssize(shape.keywords));
  t.Guard(t.Eq(LoadPart(t, keywords, keywords, offsetof(PyDictObject, ma_used), Type::kI64, "i64",
                        {"dicts"}),
               keyword_count),
          Reason::kCallee);
  for (int64_t i = 0; i < std::ssize(shape.keywords); ++i) {
    const Id value = CallReader(
        t, SEAMJIT_NATIVE(KeywordAt),
        {keywords, keyword_count, t.Int(i), t.Constant(Intern(t, shape.keywords[i]))}, {"dicts"});
    t.Guard(t.IsNonZero(t.AddressOf(value)), Reason::kCallee);
    call.arguments.push_back(HeldByHeap(t, t.Emit(Opcode::kBitcast, {value}, Type::kObject)));
    call.keywords.push_back(shape.keywords[i]);
  }
  t.Emit(Opcode::kKeep, {keywords});
  call.function = HeldByHeap(t, member("func"));
  if (!shape.is_of_method) return;
  t.Guard(HasType(t, call.function->object(), &PyMethod_Type), Reason::kCallee);
  OpenMethod(t, call.function->object(), call);
}

}  // namespace

Unit* UnitOf(Tracer& t, PyObject* function) {
  Unit& caller = *t.frame().unit;
  if (!IsJitFunction(function))
    return PyFunction_Check(function) ? caller.program.HelperUnitFor(function, caller) : nullptr;
  const JitFunction& jitted = *AsJitFunction(function);
  return jitted.program != nullptr && PyFunction_Check(jitted.original)
             ? jitted.program->UnitFor(jitted.original)
             : nullptr;
}

// The region can find the callee on entry, and check it there.
std::optional<Ref> CallPython(Tracer& t, PythonCall call) {
  Unit* unit = UnitOf(t, call.function->sample);
  if (unit == nullptr || t.Failed(Reason::kChanged) || t.Failed(Reason::kCallee))
    return std::nullopt;
  if (IsJitFunction(call.function->sample)) {
    t.spec.kept_alive.append(call.function->sample);
    call.function = Assume(t, call.function.get(), {.source = Source::kOriginal});
    if (!call.function) return std::nullopt;
  }
  if (AssumeIdentity(t, call.function.get(), {.source = Source::kCode}) != unit->code.ptr())
    throw Restart();
  AssumeIdentity(t, call.function.get(), {.source = Source::kGlobalsOf});
  std::optional<Refs> parameters = BindArguments(t, call, *unit);
  if (!parameters) return std::nullopt;
  const size_t count = t.frame().registers.size();
  if (!call.kept.empty()) {
    std::ranges::copy(std::exchange(call.kept, {}), std::back_inserter(t.frame().registers));
    t.frame().registers.emplace_back();
  }
  if (!Call(t, *unit, *call.function, *std::move(parameters))) return nullptr;
  // Merged returns leave none, and what a special method gives has yet to be checked.
  if (!t.state.checkpoint && t.frame().registers.size() > count) t.TakeCheckpoint(true);
  Ref result = t.TakeResult();
  Refs& registers = t.frame().registers;
  if (registers.size() > count)
    t.state.operands.assign(registers.begin() + static_cast<ptrdiff_t>(count) + 1,
                            registers.end() - 1);
  registers.resize(count);
  return result;
}

std::optional<Ref> CallFunction(Tracer& t, const Step& step) {
  const Ref callee = t.state.operands[0];
  PythonCall call{callee,
                  {t.state.operands.begin() + 1, t.state.operands.end()},
                  t.frame().unit->graph().ops[step.op].keys};
  const bool saw_functions = !t.feedback().Callees().empty();
  if (callee->Is(Form::kBoundMethod)) {
    call.function = callee->items[0];
    call.arguments.insert(call.arguments.begin(), callee->items[1]);
    if (call.function->Is(Form::kConstant) &&
        NameOfCallable(call.function->constant) == "object.__init__" && call.arguments.size() == 1)
      return FromLiteral(t, Py_None);
  } else if (callee->IsExactly(PyMethod_Type) && saw_functions) {
    OpenMethod(t, callee->object(), call);
  } else if (callee->IsExactly(*PartialType())) {
    const Feedback::PartialShape* shape = t.feedback().SolePartial();
    if (shape == nullptr || !saw_functions || t.feedback().Failures(Reason::kCallee) > 2)
      return std::nullopt;
    OpenPartial(t, callee->object(), *shape, call);
  }
  if (!call.function->Is(Form::kObject)) return std::nullopt;
  if (call.function->path) {
    if (std::optional<Ref> result = CallPython(t, call)) return result;
  }
  return call.function->constant == nullptr || call.function->IsExactly(PyFunction_Type)
             ? CallSeen(t, std::move(call))
             : std::nullopt;
}

void EnterWithArguments(Tracer& t, Unit& unit, PyObject* object, const Refs& arguments) {
  t.site = t.knowledge.SiteNumber(unit, {}, kNone);
  const Ref function = FixedObject(t, object);

  const bool has_its_code =
      AssumeIdentity(t, function.get(), {.source = Source::kCode}) == unit.code.ptr();
  const std::optional<Refs> parameters = BindArguments(t, {function, arguments, {}}, unit);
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
