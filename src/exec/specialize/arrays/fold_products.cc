#include "exec/specialize/arrays/fold_products.h"

#include <algorithm>
#include <array>

#include "exec/kernels/matmul.h"
#include "exec/known_callables.h"
#include "exec/specialize/arrays/array_assignment.h"
#include "exec/specialize/arrays/array_creation.h"
#include "exec/specialize/arrays/array_math.h"
#include "exec/specialize/arrays/list_displays.h"
#include "exec/specialize/assumptions.h"
#include "exec/specialize/objects/objects.h"
#include "interp/error_state.h"
#include "interp/folding.h"
#include "interp/layout/object_layout.h"

namespace seamjit::exec::specialize {
namespace {

constexpr npy_intp kMaxFactorElements = 256;

bool IsPlainCall(const ir::Op& op, size_t arguments) {
  return op.code == Opcode::kPyCall && op.keys.empty() && op.operands.size() == arguments + 1;
}

// A constant, or nested displays of constants as nested tuples. Otherwise null.
py::object DisplayedConstant(const Unit& unit, Id value) {
  const ir::Op& op = unit.graph().ops[value];
  if (op.code == Opcode::kObject) return unit.lowered.constants[op.number];
  if (!IsDisplay(op)) return {};
  py::list items;
  for (const Id operand : op.operands) {
    const py::object item = DisplayedConstant(unit, operand);
    if (!item) return {};
    items.append(item);
  }
  return SoleUser(unit, value) != kNone ? py::tuple(items) : py::object();
}

bool AreSameName(const ir::Graph& graph, Id first, Id second) {
  const ir::Op& a = graph.ops[first];
  const ir::Op& b = graph.ops[second];
  if (a.code != b.code || a.text != b.text) return false;
  if (a.code == Opcode::kGlobalLoad || a.code == Opcode::kLocalLoad) return true;
  return (a.code == Opcode::kPyGetAttr || a.code == Opcode::kCellLoad) &&
         AreSameName(graph, a.operands[0], b.operands[0]);
}

// For the current call, or one whose arguments are being evaluated.
bool HasCallee(Tracer& t, const ir::Op& call, std::string_view name) {
  const Unit& unit = *t.frame().unit;
  const bool is_current = &call == &unit.graph().ops[unit.plan.StepAt(t.frame().at).op];
  const Ref& callee = is_current ? t.state.operands[0]
                                 : t.frame().registers[unit.plan.register_of[call.operands[0]]];
  return callee && callee->Is(Form::kConstant) && NameOfCallable(callee->constant) == name;
}

bool IsProduct(Tracer& t, const ir::Op& op) {
  return op.code == Opcode::kMatMul || (IsPlainCall(op, 2) && HasCallee(t, op, "numpy.dot"));
}

// Whether this is one of the two calls of np.array. The other's callee may not be loaded yet.
bool IsConstantFactor(Tracer& t, Id value) {
  const Unit& unit = *t.frame().unit;
  const std::vector<ir::Op>& ops = unit.graph().ops;
  if (!IsPlainCall(ops[value], 1) || !HasCallee(t, ops[value], "numpy.array")) return false;
  const Id product = SoleUser(unit, value);
  if (product == kNone || !IsProduct(t, ops[product])) return false;
  return std::ranges::all_of(std::span(ops[product].operands).last(2), [&](Id factor) {
    const ir::Op& call = ops[factor];
    return IsPlainCall(call, 1) &&
           AreSameName(unit.graph(), call.operands[0], ops[value].operands[0]) &&
           DisplayedConstant(unit, call.operands[1]);
  });
}

// Null unless the object is an array that machine code can hold.
PyArrayObject* AsNativeArray(py::handle object) {
  if (!object || !PyArray_CheckExact(object.ptr())) return nullptr;
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const bool suits = KindOfDtype(PyArray_DESCR(array)) != kOtherKind && PyArray_NDIM(array) > 0 &&
                     PyArray_NDIM(array) <= 2 && PyArray_SIZE(array) > 0;
  return suits ? array : nullptr;
}

Ref FreshCopy(Tracer& t, PyArrayObject* array) {
  const Kind dtype = KindOfDtype(PyArray_DESCR(array));
  Ids shape;
  Ids strides;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    shape.push_back(t.Int(PyArray_DIM(array, axis)));
    strides.push_back(t.Int(PyArray_STRIDE(array, axis)));
  }
  const Value owner{{.form = Form::kArray, .kinds = Only(dtype)},
                    {t.Constant(reinterpret_cast<PyObject*>(array))}};
  const Id data = LoadField(t, owner.object(), offsets::kArrayData, Type::kPtr);
  Ref copy = NewArray(t, dtype, shape, Layout::kC, false);
  Copy(t, *copy, *MakeView(t, owner, data, shape, strides));
  return copy;
}

Ref FoldList(Tracer& t, Id list) {
  const Unit& unit = *t.frame().unit;
  const py::object items = DisplayedConstant(unit, list);
  if (!items) return nullptr;
  Id user = list;
  while (user != kNone && IsDisplay(unit.graph().ops[user])) user = SoleUser(unit, user);
  return user != kNone && IsConstantFactor(t, user) ? FromLiteral(t, items.ptr()) : nullptr;
}

Ref FoldFactor(Tracer& t, const ir::Op& call) {
  const Unit& unit = *t.frame().unit;
  const py::object items = DisplayedConstant(unit, call.operands[1]);
  const py::object factor =
      RunStrictly(call, std::array{t.state.operands[0]->constant, items.ptr()}, unit.code);
  PyArrayObject* array = AsNativeArray(factor);
  if (array == nullptr || PyArray_SIZE(array) > kMaxFactorElements) return nullptr;
  return FromLiteral(t, factor.ptr());
}

// No array but a factor is ever a literal.
Ref FoldProduct(Tracer& t, const ir::Op& op) {
  std::vector<PyObject*> literals;
  for (const Ref& operand : t.state.operands) literals.push_back(operand->literal);
  const Operands factors = Operands(literals).last(2);
  if (!AsNativeArray(factors[0]) || !AsNativeArray(factors[1])) return nullptr;
  py::object product;
  if (AssumeIgnored(t, kUnderflowError)) product = Steal(TryMatMul(factors[0], factors[1]));
  if (!product) product = RunStrictly(op, literals, t.frame().unit->code);
  if (PyArrayObject* array = AsNativeArray(product)) return FreshCopy(t, array);
  return product && In(KindOf(product.ptr()), kNumbers) ? FromLiteral(t, product.ptr()) : nullptr;
}

}  // namespace

Ref FoldProductPart(Tracer& t, ir::ValueId current) {
  const ir::Op& op = t.frame().unit->graph().ops[current];
  if (op.code == Opcode::kPyList) return FoldList(t, current);
  if (IsConstantFactor(t, current)) return FoldFactor(t, op);
  return IsProduct(t, op) ? FoldProduct(t, op) : nullptr;
}

}  // namespace seamjit::exec::specialize
