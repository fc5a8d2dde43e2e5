#include "exec/specialize/objects/instance_ops.h"

#include "exec/specialize/assumptions.h"
#include "exec/specialize/calls/calls.h"
#include "exec/specialize/lower.h"
#include "exec/specialize/numbers/scalar_ops.h"
#include "exec/specialize/numbers/scalars.h"
#include "exec/specialize/objects/classes.h"
#include "exec/specialize/objects/objects.h"
#include "exec/specialize/objects/sequences.h"
#include "interp/layout/instance_layout.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

// Checks that Python would give the method's own result, and converts that. Null if it never would.
Ref Complete(Tracer& t, Protocol protocol, const Refs& kept, Ref result) {
  if (protocol == Protocol::kOperator) {
    if (result->Is(Form::kObject) && result->constant == nullptr)
      t.Guard(t.Not(IsObject(t, result->object(), Py_NotImplemented)), Reason::kDomain);
    const bool declines =
        result->constant == Py_NotImplemented || result->IsExactly(*Py_TYPE(Py_NotImplemented));
    return declines ? nullptr : result;
  }
  const Kind kind = protocol == Protocol::kConstructor                                ? kNoneKind
                    : protocol == Protocol::kBool || protocol == Protocol::kAnyAsBool ? kBool
                                                                                      : kInt;
  result = Unbox(t, result, ScalarType(Only(kind)));
  if (!result->Is(Form::kScalar)) return nullptr;
  t.NeedExact(*result);
  if (protocol != Protocol::kAnyAsBool)
    result = RequireKinds(t, result, Only(kind), Reason::kDomain);
  if (!result || protocol == Protocol::kConstructor) return result ? kept[0] : nullptr;
  if (kind == kInt) t.Guard(t.Le(t.Int(0), result->parts[kInteger]), Reason::kDomain);
  return protocol == Protocol::kLength ? result : MakeScalar(t, kBool, ScalarTruth(t, *result));
}

bool IsInstanceOperand(Tracer& t, size_t operand) {
  PyTypeObject* type = operand < t.state.operands.size() ? LikelyClassOf(t, operand) : nullptr;
  return type != nullptr && IsWrittenInPython(type);
}

// Whether an operand's class takes these methods from `base`.
bool Inherits(Tracer& t, size_t operand, PyTypeObject& base,
              std::initializer_list<const char*> names) {
  PyTypeObject* type = LikelyClassOf(t, operand);
  const auto is_inherited = [&](const char* name) {
    return ClassReader().Attribute(type, name) == ClassReader().Attribute(&base, name);
  };
  if (!IsInstanceOperand(t, operand) || PyType_IsSubtype(type, &base) == 0 ||
      !std::ranges::all_of(names, is_inherited))
    return false;
  for (const char* name : names) AssumeClassAttribute(t, ClassOf(t, operand), name);
  return true;
}

// The items of the first operand, if it is a named tuple that leaves `method` as it is.
Ref AsPlainTuple(Tracer& t, const char* method) {
  if (t.Failed(Reason::kShape) || !Inherits(t, 0, PyTuple_Type, {method})) return nullptr;
  const Ref value = t.state.operands[0];
  if (value->Is(Form::kInstance)) return MakeGroup(Form::kTuple, value->items);
  PyObject* names = ClassReader().Attribute(LikelyClassOf(t, 0), "_fields");
  if (names == nullptr || !PyTuple_CheckExact(names) || py::len(names) > kMaxTupleItems)
    return nullptr;
  const Id object = Box(t, value);
  t.Guard(
      t.Eq(LoadField(t, object, offsets::kSize, Type::kI64, "i64"), t.Int(PyTuple_GET_SIZE(names))),
      Reason::kShape);
  Refs items;
  for (int64_t i = 0; i < PyTuple_GET_SIZE(names); ++i)
    items.push_back(
        HeldByHeap(t, LoadField(t, object, offsets::kTupleItems + (8 * i), Type::kObject)));
  return MakeGroup(Form::kTuple, std::move(items));
}

Ref CompareInstances(Tracer& t, const ir::Op& op) {
  const Refs operands = t.state.operands;
  const auto acts_as_int = [&](size_t i) {
    return operands[i]->IsScalar(kPythonInts) ||
           Inherits(t, i, PyLong_Type,
                    {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"});
  };
  if (acts_as_int(0) && acts_as_int(1) && !t.Failed(Reason::kType)) {
    const auto integer = [&](size_t i) {
      if (operands[i]->Is(Form::kScalar)) return operands[i];
      const Id object = Box(t, operands[i]);
      return MakeScalar(t, kInt, LoadSmallInt(t, {t.PointerTo(object), object}));
    };
    const Ref left = integer(0);
    return Compare(t, op.text, left, integer(1));
  }
  const auto is_itself_only = [&](size_t i) {
    return operands[i]->IsScalar(Only(kNoneKind)) ||
           Inherits(t, i, PyBaseObject_Type, {"__eq__", "__ne__"});
  };
  if ((op.text != "==" && op.text != "!=") || !is_itself_only(0) || !is_itself_only(1))
    return nullptr;
  const Id is_same = ScalarTruth(t, *Identity(t));
  return MakeScalar(t, kBool, op.text == "==" ? is_same : t.Not(is_same));
}

}  // namespace

std::optional<Ref> InlineOverload(Tracer& t, const Step& step) {
  const ir::Op& op = t.frame().unit->graph().ops[step.op];
  const Refs operands = t.state.operands;
  if (operands.empty() || t.Failed(Reason::kDomain)) return std::nullopt;
  PyObject* callee = op.code == Opcode::kPyCall && operands[0]->Is(Form::kConstant)
                         ? operands[0]->constant
                         : nullptr;
  if ((callee == nullptr || !PyType_Check(callee)) && !IsInstanceOperand(t, 0) &&
      !IsInstanceOperand(t, 1))
    return std::nullopt;
  std::vector<PyTypeObject*> types;
  for (size_t i = 0; i < operands.size(); ++i) types.push_back(LikelyClassOf(t, i));
  ClassReader plain;
  const std::optional<Overload> overload = FindOverload(op, types, callee, plain);
  if (!overload || UnitOf(t, overload->method) == nullptr) return std::nullopt;
  const Protocol protocol = overload->protocol;
  const bool may_be_numpy =
      operands[0]->Is(Form::kScalar) && (operands[0]->kinds & ~(kNumbers & ~kNumPyKinds)) != 0;
  if (protocol == Protocol::kOperator && may_be_numpy) return std::nullopt;

  ClassOf(t, overload->arguments[0]);
  if (protocol == Protocol::kOperator) ClassOf(t, overload->arguments[1]);
  AssumingReader assuming(t);
  FindOverload(op, types, callee, assuming);
  PythonCall call{FixedObject(t, overload->method), {}, op.keys};
  for (const size_t index : overload->arguments) call.arguments.push_back(operands[index]);
  if (protocol == Protocol::kConstructor)
    call.arguments[0] = MakeGroup(Form::kInstance, {}, callee);
  if (protocol != Protocol::kPlain) {
    call.kept = {FromLiteral(t, py::int_(static_cast<int>(protocol)).ptr())};
    if (protocol == Protocol::kConstructor) call.kept.push_back(call.arguments[0]);
    if (protocol == Protocol::kOperator)
      call.kept.insert(call.kept.end(), operands.begin(), operands.end());
  }
  const std::optional<Ref> result = CallPython(t, std::move(call));
  if (!result || !*result) return result;
  t.spec.has_numeric_work = true;
  t.spec.gain += 60 * t.feedback().runs;
  if (protocol == Protocol::kPlain) return result;
  Ref completed = Complete(t, protocol, t.state.operands, *result);
  if (!completed) t.Leave(Reason::kDomain);
  return completed;
}

Ref InheritedOp(Tracer& t, const ir::Op& op) {
  if (!IsInstanceOperand(t, 0) && !IsInstanceOperand(t, 1)) return nullptr;
  switch (op.code) {
    case Opcode::kPyTruth:
      return Inherits(t, 0, PyBaseObject_Type, {"__bool__", "__len__"})
                 ? MakeScalar(t, kBool, t.Bool(true))
                 : nullptr;
    case Opcode::kPyCompare:
      return CompareInstances(t, op);
    case Opcode::kPyUnpack: {
      const Ref tuple = AsPlainTuple(t, "__iter__");
      return tuple ? Unpack(t, tuple, op.number) : nullptr;
    }
    case Opcode::kPyGetItem: {
      const Ref index = t.state.operands[1];
      const Ref tuple = index->IsScalar(kIntegers) ? AsPlainTuple(t, "__getitem__") : nullptr;
      return tuple ? SequenceItem(t, tuple, index) : nullptr;
    }
    default:
      return nullptr;
  }
}

}  // namespace seamjit::exec::specialize
