#include "exec/executor/feedback.h"

#include <algorithm>

#include "exec/known_callables.h"
#include "exec/runtime/ctypes_functions.h"
#include "exec/runtime/random/draws.h"
#include "interp/unboxing.h"

namespace seamjit::exec {
namespace {

constexpr size_t kMaxCallees = 8;

}  // namespace

void Feedback::SawObject(PyObject* result) {
  if (!object_type_) {
    object_type_ = interp::TypeOf(result);
  } else if (!interp::Matches(*object_type_, result)) {
    const interp::ValueType seen = interp::TypeOf(result);
    object_type_ = Join(*object_type_, seen);
  }
}

void SeenOperand::Add(PyObject* operand) {
  auto* type = reinterpret_cast<PyObject*>(Py_TYPE(operand));
  if (types.empty() ||
      (!constants.empty() &&
       std::ranges::none_of(constants, [&](py::handle known) { return known.ptr() == operand; }))) {
    // Nobody waits for the death of these.
    const bool lasts = PyType_Check(operand) || PyModule_CheckExact(operand) ||
                       Py_IS_TYPE(operand, &PyUFunc_Type) || !NameOfCallable(operand).empty();
    if (lasts && constants.size() < kMaxTypes) {
      constants.push_back(Borrow(operand));
    } else {
      constants.clear();
    }
  }
  for (const py::object& known : types) {
    if (known.ptr() == type) return;
  }
  has_more_types = types.size() == kMaxTypes;
  if (!has_more_types) types.push_back(Borrow(type));
}

void Feedback::SawOperands(std::span<PyObject* const> operands) {
  constexpr size_t kMaxOperands = 4;
  if (operands_.empty()) operands_.resize(std::min(operands.size(), kMaxOperands));
  for (size_t i = 0; i < operands_.size(); ++i) operands_[i].Add(operands[i]);
  if (operands.size() == 1 && PyRange_Check(operands[0]) && range_length != ir::kNone) {
    const int64_t length = PyObject_Size(operands[0]);
    if (length < 0) PyErr_Clear();
    range_length = range_length.value_or(length) == length ? length : ir::kNone;
  }
}

const SeenOperand& Feedback::Operand(size_t index) const {
  static const auto* const unseen = new SeenOperand();
  return index < operands_.size() ? operands_[index] : *unseen;
}

int Feedback::Traverse(visitproc visit, void* arg) const {
  Py_VISIT(method_receiver_.ptr());
  for (const SeenOperand& operand : operands_) {
    for (const py::object& constant : operand.constants) Py_VISIT(constant.ptr());
    for (const py::object& type : operand.types) Py_VISIT(type.ptr());
  }
  return 0;
}

void Feedback::SawCallee(Unit* callee) {
  if (std::ranges::find(callees_, callee) != callees_.end()) return;
  if (callees_.size() < kMaxCallees) {
    callees_.push_back(callee);
  } else {
    callees_[0] = nullptr;
  }
}

void Feedback::SawCallable(PyObject* callee) {
  PyObject* self = PyCFunction_Check(callee) ? PyCFunction_GET_SELF(callee) : nullptr;
  BoundMethod seen;
  if (self != nullptr && PyType_HasFeature(Py_TYPE(self), Py_TPFLAGS_IMMUTABLETYPE) != 0) {
    seen = {reinterpret_cast<PyCFunctionObject*>(callee)->m_ml, Py_TYPE(self)};
  }
  if (!method_) {
    first_draw = DrawBoundAs(callee);
    first_c_signature = CSignatureOf(callee);
    method_ = seen;
    method_receiver_ = Borrow(reinterpret_cast<PyObject*>(seen.receiver));
  } else if (*method_ != seen) {
    method_ = BoundMethod{};
  }
}

void Feedback::SawPartial(PartialShape shape) {
  if (partials_.empty() || (partials_.size() == 1 && partials_[0] != shape))
    partials_.push_back(std::move(shape));
}

void Feedback::Blame(ir::Reason reason) {
  uint8_t& count = failures_[static_cast<size_t>(reason)];
  if (count < UINT8_MAX) ++count;
}

std::optional<interp::ValueType> Feedback::ResultType() const {
  const interp::Kinds kinds = interp::Unite(kinds_ & ~interp::Only(interp::kUnboundKind), 0);
  if (kinds == 0) return object_type_;
  return object_type_ ? Join(*object_type_, interp::ScalarType(kinds)) : interp::ScalarType(kinds);
}

std::vector<Unit*> Feedback::Callees() const {
  return std::ranges::count(callees_, nullptr) == 0 ? callees_ : std::vector<Unit*>{};
}

}  // namespace seamjit::exec
