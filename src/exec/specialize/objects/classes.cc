#include "exec/specialize/objects/classes.h"

#include "exec/jit_function.h"
#include "exec/known_callables.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/merge.h"
#include "exec/specialize/objects/objects.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {

namespace {

bool IsUntypedObject(const Value& value) {
  return value.Is(Form::kObject) && value.constant == nullptr && !value.maybe_unbound;
}

// The same object, which is known to be of this type.
Ref OfBuiltinType(const Ref& value, PyTypeObject* type) {
  if (type == &PyArray_Type || type == &PyModule_Type ||
      !PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE))
    return value;
  Value typed = *value;
  typed.constant = reinterpret_cast<PyObject*>(type);
  return Make(std::move(typed));
}

// The operand whose class decides what an op does.
std::optional<size_t> DecidingOperand(const Tracer& t, Opcode code) {
  switch (code) {
    case Opcode::kPyGetAttr:
    case Opcode::kPySetAttr:
    case Opcode::kPyGetItem:
    case Opcode::kPySetItem:
    case Opcode::kPyTruth:
    case Opcode::kPyUnary:
    case Opcode::kPyUnpack:
      return 0;
    case Opcode::kPyBinary:
    case Opcode::kPyInPlace:
    case Opcode::kPyCompare:
      return IsUntypedObject(*t.state.operands[0]) && t.feedback().Operand(0).types.size() > 1 ? 0
                                                                                               : 1;
    case Opcode::kPyIn:
      return 1;
    case Opcode::kPyCall: {
      const Value& callee = *t.state.operands[0];
      const std::string_view name =
          callee.Is(Form::kConstant) ? NameOfCallable(callee.constant) : "";
      if (name == "super" && t.state.operands.size() == 3) return 2;
      return (name == "len" || name == "abs") && t.state.operands.size() == 2 ? 1 : 0;
    }
    default:
      return std::nullopt;
  }
}

void EnterArmFor(Tracer& t, size_t operand, PyTypeObject* type) {
  Ref& value = t.state.operands[operand];
  t.known_class = {value->object(), type};
  for (const Kind kind : Members(kNumbers | Only(kNoneKind))) {
    if (InfoOf(kind).type != type || (kind == kInt && t.Failed(Reason::kType)) || kind == kWideInt)
      continue;
    value = In(kind, kInexactKinds)
                ? LoadNumber(t, {t.PointerTo(value->object()), value->object()}, Only(kind))
                : Unbox(t, value, ScalarType(Only(kind)));
    return;
  }
  value = OfBuiltinType(value, type);
}

}  // namespace

PyTypeObject* AsClass(const Value& value) {
  return value.Is(Form::kConstant) && PyType_Check(value.constant)
             ? reinterpret_cast<PyTypeObject*>(value.constant)
             : nullptr;
}

void RefineOperands(Tracer& t, Opcode code) {
  Refs& operands = t.state.operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool is_stored =
        (code == Opcode::kPySetAttr && i == 1) || (code == Opcode::kPySetItem && i == 2);
    const bool is_passed_on =
        code == Opcode::kPyCall && i > 0 && !operands[0]->Is(Form::kMethod) &&
        (!operands[0]->Is(Form::kConstant) ||
         (PyType_Check(operands[0]->constant) &&
          IsWrittenInPython(reinterpret_cast<PyTypeObject*>(operands[0]->constant))));
    if (is_stored || is_passed_on) return;
    if (!IsUntypedObject(*operands[i])) continue;
    const SeenOperand& seen = t.feedback().Operand(i);
    const Id object = operands[i]->object();
    if (seen.constants.size() == 1 && IsKnownByIdentity(seen.constants[0].ptr())) {
      t.Guard(IsObject(t, object, seen.constants[0].ptr()), Reason::kType);
      operands[i] = FromLiteral(t, seen.constants[0].ptr());
    } else if (PyTypeObject* type = seen.SoleType();
               type != nullptr && (i != 0 || seen.constants.size() < 2) &&
               type != &PyFunction_Type &&
               !(operands[i]->path && IsJitFunction(operands[i]->sample))) {
      const Ref typed = OfBuiltinType(operands[i], type);
      if (typed != std::exchange(operands[i], typed))
        t.Guard(HasType(t, object, type), Reason::kType);
    }
  }
}

PyTypeObject* LikelyClassOf(Tracer& t, size_t operand) {
  const Value& value = *t.state.operands[operand];
  switch (value.form) {
    case Form::kScalar:
      return In(kUnboundKind, value.kinds) ? nullptr : InfoOf(FirstOf(value.kinds)).type;
    case Form::kArray:
    case Form::kPending:
      return &PyArray_Type;
    case Form::kTuple:
      return &PyTuple_Type;
    case Form::kConstant:
      return Py_TYPE(value.constant);
    case Form::kInstance:
      return reinterpret_cast<PyTypeObject*>(value.constant);
    case Form::kObject:
      if (!IsUntypedObject(value))
        return value.maybe_unbound ? nullptr : reinterpret_cast<PyTypeObject*>(value.constant);
      return t.known_class.first == value.object() ? t.known_class.second
                                                   : t.feedback().Operand(operand).SoleType();
    default:
      return nullptr;
  }
}

PyTypeObject* ClassOf(Tracer& t, size_t operand) {
  const Ref value = t.state.operands[operand];
  PyTypeObject* type = LikelyClassOf(t, operand);
  if (type == nullptr) return nullptr;
  const bool may_differ = IsUntypedObject(*value)
                              ? t.known_class.first != value->object()
                              : value->Is(Form::kConstant) && IsWrittenInPython(type);
  if (may_differ) t.Guard(HasType(t, Box(t, value), type), Reason::kType);
  return type;
}

std::optional<Ref> SwitchOnClass(Tracer& t, const Step& step,
                                 const std::function<Ref(bool)>& lower) {
  const std::optional<size_t> operand = DecidingOperand(t, step.code);
  if (!operand || !IsUntypedObject(*t.state.operands[*operand])) return std::nullopt;
  const SeenOperand seen = t.feedback().Operand(*operand);
  const bool by_identity = *operand == 0 && seen.constants.size() > 1;
  const std::vector<py::object>& choices = by_identity ? seen.constants : seen.types;
  if (choices.size() < 2) return std::nullopt;
  const Id object = t.state.operands[*operand]->object();
  const Id tested = by_identity ? object : LoadField(t, object, offsets::kType, Type::kPtr);
  const int64_t gain_before = t.spec.gain;
  const int site = t.site;
  const State before = t.state;
  std::vector<Branch> paths;
  const auto finish_arm = [&](bool is_known) {
    if (Ref result = lower(is_known)) paths.push_back(t.SuspendAfterOp(std::move(result)));
    t.known_class = {kNone, nullptr};
    t.site = site;
  };
  for (const py::object& each : choices) {
    const auto [matches, differs] = t.Fork(IsObject(t, tested, each.ptr()));
    t.block = matches;
    if (by_identity) {
      t.state.operands[0] = FromLiteral(t, each.ptr());
    } else {
      EnterArmFor(t, *operand, reinterpret_cast<PyTypeObject*>(each.ptr()));
    }
    finish_arm(true);
    t.Continue({differs, before});
  }
  if (seen.has_more_types) {
    finish_arm(false);
  } else {
    t.Leave(Reason::kUnreached);
  }
  t.spec.gain = gain_before + ((t.spec.gain - gain_before) / std::ssize(choices));
  return Merge(t, std::move(paths)) ? t.TakeResult() : nullptr;
}

bool AssumeClassFact(Tracer& t, PyTypeObject* type, Source fact, const std::string& name) {
  const Path path{.source = fact, .parent = 0, .name = Intern(t, name)};
  auto* const parent = reinterpret_cast<PyObject*>(type);
  return Input{path}.Follow(&parent) == Py_True &&
         AssumeIdentity(t, FixedObject(t, parent).get(), path) == Py_True;
}

PyObject* AssumingReader::Attribute(PyTypeObject* type, const std::string& name) {
  return AssumeClassAttribute(t_, type, name);
}

PyObject* AssumingReader::Member(PyObject* descriptor, std::string_view name) {
  return AssumeIdentity(t_, FixedObject(t_, descriptor).get(),
                        {.source = Source::kMember,
                         .index = static_cast<int>(MemberOffset(Py_TYPE(descriptor), name))});
}

PyObject* AssumeClassAttribute(Tracer& t, PyTypeObject* type, const std::string& name) {
  PyObject* key = Intern(t, name);
  if (PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE)) return _PyType_Lookup(type, key);
  PyObject* found = AssumeIdentity(t, FixedObject(t, reinterpret_cast<PyObject*>(type)).get(),
                                   {.source = Source::kClassAttribute, .name = key});
  return found != Unbound() ? found : nullptr;
}

}  // namespace seamjit::exec::specialize
