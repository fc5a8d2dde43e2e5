// What running an op has taught us, for the next time that it is compiled.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <span>
#include "exec/executor/branch_history.h"
#include "interp/nan_identity.h"
#include "interp/value_type.h"
#include "ir/graph.h"

namespace seamjit::exec {

class Unit;

// The classes of one operand.
struct SeenOperand {
  static constexpr size_t kMaxTypes = 8;
  void Add(PyObject* operand);
  [[nodiscard]] PyTypeObject* SoleType() const {
    return types.size() == 1 ? reinterpret_cast<PyTypeObject*>(types[0].ptr()) : nullptr;
  }

  std::vector<py::object> types;  // The first few.
  bool has_more_types = false;
  std::vector<py::object> constants;  // If it has only been a few classes, modules or builtins.
};

class Feedback {
 public:
  void SawOperands(std::span<PyObject* const> operands);
  void SawResult(PyObject* result) {
    const interp::Kinds kinds = interp::UnboxedKindsOf(result);
    kinds_ |= kinds;
    if (kinds == 0) SawObject(result);
  }
  // Null stands for a callee that has no graph, or that is not a plain function.
  void SawCallee(Unit* callee);
  // Of every callee, to learn whether it is always one method of one built-in type.
  void SawCallable(PyObject* callee);
  // What a functools.partial adds to a call.
  struct PartialShape {
    size_t positional = 0;
    bool is_of_method = false;
    std::vector<std::string> keywords;
    bool operator==(const PartialShape&) const = default;
  };
  void SawPartial(PartialShape shape);
  void Blame(ir::Reason reason);

  // A type that holds every result so far, the unbound value aside.
  [[nodiscard]] std::optional<interp::ValueType> ResultType() const;
  // Empty unless every callee so far was one of a few plain functions with graphs.
  [[nodiscard]] std::vector<Unit*> Callees() const;
  struct BoundMethod {
    const PyMethodDef* definition = nullptr;
    PyTypeObject* receiver = nullptr;
    bool operator==(const BoundMethod&) const = default;
  };
  // Nulls unless every callee so far was the same one.
  [[nodiscard]] BoundMethod SoleBoundMethod() const { return method_.value_or(BoundMethod{}); }
  // Null unless every partial so far had the same one.
  [[nodiscard]] const PartialShape* SolePartial() const {
    return partials_.size() == 1 ? partials_.data() : nullptr;
  }
  [[nodiscard]] const SeenOperand& Operand(size_t index) const;
  int Traverse(visitproc visit, void* arg) const;
  // In how many compiled regions a check of this op has failed for that reason.
  [[nodiscard]] int Failures(ir::Reason reason) const {
    return failures_[static_cast<size_t>(reason)];
  }

  // Whether to skip looking for a faster way to make this call. It is still tried now and then.
  [[nodiscard]] bool CallsOpaquely() const {
    constexpr uint64_t kCallsToSettle = 16;
    constexpr uint64_t kCallsBetweenLooks = 256;
    return opaque_calls_in_a_row > kCallsToSettle &&
           opaque_calls_in_a_row % kCallsBetweenLooks != 0;
  }

  uint64_t opaque_calls_in_a_row = 0;
  int64_t runs = 0;
  BranchHistory branch;
  bool needed_frame = false;
  // The length of every range that it has iterated over, or kNone if they differed.
  std::optional<int64_t> range_length;
  // Of the first callee: which random draw it was, or its packed ctypes signature.
  int first_draw = ir::kNone;
  int64_t first_c_signature = 0;
  // An instance had a dict, or lacked the field that it was given.
  bool needs_field_lookup = false;
  bool found_own_field = false;

 private:
  void SawObject(PyObject* result);

  interp::Kinds kinds_ = 0;
  std::optional<interp::ValueType> object_type_;
  std::vector<Unit*> callees_;
  std::optional<BoundMethod> method_;
  py::object method_receiver_;  // Keeps that type alive.
  std::vector<SeenOperand> operands_;
  std::vector<PartialShape> partials_;
  std::array<uint8_t, static_cast<size_t>(ir::Reason::kPretest) + 1> failures_ = {};
};

}  // namespace seamjit::exec
