#include "exec/specialize/assumptions.h"

#include <algorithm>
#include <utility>

#include "exec/fusion/inner_loops.h"
#include "exec/jit_function.h"
#include "exec/known_callables.h"
#include "exec/runtime/random/draws.h"
#include "exec/specialize/objects/heap.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/tables.h"
#include "interp/error_state.h"
#include "interp/layout/object_layout.h"
#include "interp/unboxing.h"

namespace seamjit::exec::specialize {
namespace {

// The index of the input at that path. One that is there already keeps its type.
int AddInput(Tracer& t, const Path& path, ValueType type) {
  std::vector<Input>& inputs = t.spec.inputs;
  auto found = std::ranges::find_if(
      inputs, [&](const Input& input) { return input.path == path && input.type == type; });
  if (found == inputs.end()) {
    const int first_word = std::exchange(t.spec.input_words, t.spec.input_words + TotalWords(type));
    found = inputs.insert(found, Input{path, std::move(type), first_word, {}});
  }
  if (std::ranges::count(found->readers, &t.feedback()) == 0)
    found->readers.push_back(&t.feedback());
  return static_cast<int>(found - inputs.begin());
}

py::object Sample(const Value* parent, Path path) {
  path.parent = parent != nullptr ? 0 : kNone;
  return Borrow(Input{path}.Follow(parent != nullptr ? &parent->sample : nullptr));
}

Path Attach(Tracer& t, const Value* parent, Path path) {
  if (parent != nullptr) path.parent = AddInput(t, *parent->path, {});
  return path;
}

bool IsImmutable(PyObject* object) {
  if (!PyTuple_CheckExact(object))
    return KindOf(object) != kOtherKind || PyUnicode_CheckExact(object) ||
           PyLong_CheckExact(object);
  PyObject** items = PySequence_Fast_ITEMS(object);
  return std::all_of(items, items + PyTuple_GET_SIZE(object),
                     [](PyObject* item) { return !PyTuple_CheckExact(item) && IsImmutable(item); });
}

bool IsFunctionTable(PyObject* object) {
  if (!PyList_CheckExact(object) || PyList_GET_SIZE(object) == 0) return false;
  PyObject** items = PySequence_Fast_ITEMS(object);
  return std::all_of(items, items + PyList_GET_SIZE(object),
                     [](PyObject* item) { return PyFunction_Check(item); });
}

bool IsModuleFunction(PyObject* object) {
  PyObject* self = PyCFunction_Check(object) ? PyCFunction_GET_SELF(object) : nullptr;
  return self != nullptr && PyModule_CheckExact(self);
}

bool IsRebound(Tracer& t, const std::string& name) {
  return t.knowledge.stored_names.contains(name);
}

}  // namespace

bool IsKnownByIdentity(PyObject* object) {
  return PyModule_CheckExact(object) || PyType_Check(object) || PyArray_DescrCheck(object) ||
         !NameOfCallable(object).empty() || fusion::IsScalarSpecialFunction(object) ||
         ForeignFunction::Of(object) != nullptr;
}

PyObject* Intern(Tracer& t, const std::string& name) {
  const py::object interned = Steal(PyUnicode_InternFromString(name.c_str()));
  if (!interned) throw py::error_already_set();
  t.spec.kept_alive.append(interned);
  return interned.ptr();
}

PyObject* AssumeIdentity(Tracer& t, const Value* parent, Path path) {
  const py::object sample = Sample(parent, path);
  if (!sample) return nullptr;
  t.spec.kept_alive.append(sample);
  AddInput(t, Attach(t, parent, path), {{.form = Form::kConstant, .constant = sample.ptr()}});
  return sample.ptr();
}

Ref Assume(Tracer& t, const Value* parent, Path path) {
  const py::object sample = Sample(parent, path);
  if (!sample || t.Failed(Reason::kChanged)) return nullptr;
  // A closure's numbers usually differ from one closure to the next.
  const bool stays = path.source != Source::kCellContent && !t.Failed(Reason::kDomain);
  const bool is_global_draw =
      (path.source == Source::kGlobal || path.source == Source::kModuleItem) &&
      DrawBoundAs(sample.ptr()) != kNone;
  if (IsKnownByIdentity(sample.ptr()) || is_global_draw || (stays && IsImmutable(sample.ptr()))) {
    return FromLiteral(t, AssumeIdentity(t, parent, path));
  }
  ValueType type = interp::TypeOf(sample.ptr());
  const bool leads_on = PyFunction_Check(sample.ptr()) || PyCell_Check(sample.ptr()) ||
                        IsModuleFunction(sample.ptr()) || IsJitFunction(sample.ptr()) ||
                        IsFunctionTable(sample.ptr());
  // Holding any other object for the whole run would put off its finaliser.
  if (type.form == Form::kObject && !leads_on) return nullptr;
  if (const auto seen = t.feedback().ResultType(); seen && seen->form == type.form &&
                                                   path.source != Source::kDefault &&
                                                   Join(type, *seen).form == type.form) {
    type = Join(type, *seen);
  }
  t.knowledge.AssignAliasSets(type, sample.ptr());
  path = Attach(t, parent, path);
  int word = t.spec.inputs[AddInput(t, path, type)].first_word;
  Value value = *Assemble(t, type, [&](Type part) {
    return t.Leaf(Opcode::kInput, part, std::exchange(word, word + WordsFor(part)));
  });
  value.path = path;
  value.sample = sample.ptr();
  t.knowledge.samples.append(sample);
  return Make(std::move(value));
}

Ref FixedObject(Tracer& t, PyObject* object) {
  Value value{{}, {t.Constant(object)}};
  value.path = Path{.source = Source::kFixed, .name = object};
  value.sample = object;
  return Make(std::move(value));
}

bool AssumeIgnored(Tracer& t, int errors) {
  // Checking for an error that comes to be ignored is never wrong, only slow if it happens.
  const bool matters =
      errors == kUnderflowError || t.Failed(Reason::kOverflow) || t.Failed(Reason::kDomain);
  if ((!IgnoresErrors(errors) && !matters) || t.Failed(Reason::kChanged)) return false;
  return AssumeIdentity(t, nullptr, {.source = Source::kIgnoresErrors, .index = errors}) == Py_True;
}

Ref LoadGlobal(Tracer& t, const std::string& name) {
  const Unit& unit = *t.frame().unit;
  const Path path{.source = Source::kGlobal,
                  .name = Intern(t, name),
                  .dict = unit.globals.ptr(),
                  .builtins = unit.builtins.ptr()};
  const Ref assumed = IsRebound(t, name) ? nullptr : Assume(t, nullptr, path);
  return assumed ? assumed : LoadVariable(t, path.dict, path.builtins, name);
}

Ref LoadModuleAttribute(Tracer& t, const Value& module, const std::string& name) {
  // The module's type has attributes of its own, all with such names.
  if (name.starts_with("__")) return nullptr;
  const Path path{.source = Source::kModuleItem,
                  .name = Intern(t, name),
                  .dict = PyModule_GetDict(module.constant)};
  const Ref assumed =
      IsRebound(t, name) ? nullptr : Assume(t, FixedObject(t, module.constant).get(), path);
  return assumed ? assumed : LoadVariable(t, path.dict, nullptr, name);
}

Ref StoreCell(Tracer& t, const Value& cell, const Ref& content) {
  if (content->maybe_unbound || In(kUnboundKind, content->Is(Form::kScalar) ? content->kinds : 0))
    return nullptr;
  StoreSlot(t, t.Offset(t.PointerTo(cell.object()), t.Int(offsets::kCellContent)), cell.object(),
            {"cells"}, content);
  return Dead();
}

Ref LoadCell(Tracer& t, const Value& cell, const std::string& name) {
  if (cell.path && !IsRebound(t, name)) {
    if (Ref content = Assume(t, &cell, {.source = Source::kCellContent})) {
      // The executor may never run this op, and a caller that inlines it needs the type.
      t.feedback().SawResult(PyCell_GET(cell.sample));
      return content;
    }
  }
  if (!t.feedback().ResultType()) return nullptr;
  return LoadSlot(t, t.Offset(t.PointerTo(cell.object()), t.Int(offsets::kCellContent)),
                  cell.object(), {"cells"}, true);
}

}  // namespace seamjit::exec::specialize
