#include "interp/direct_ops.h"

#include "interp/harmless/exact_types.h"

namespace seamjit::interp {

bool IsDirect(const ir::Op& op) {
  switch (op.code) {
    case ir::Opcode::kPyCall:
    case ir::Opcode::kPyGetAttr:
    case ir::Opcode::kPySetAttr:
    case ir::Opcode::kPyDelAttr:
    case ir::Opcode::kPyGetItem:
    case ir::Opcode::kPySetItem:
    case ir::Opcode::kPyDelItem:
    case ir::Opcode::kPyBinary:
    case ir::Opcode::kPyCompare:
    case ir::Opcode::kPyIn:
    case ir::Opcode::kPyTruth:
    case ir::Opcode::kPyIter:
    case ir::Opcode::kPyNext:
    case ir::Opcode::kPyFormat:
      return true;
    default:
      return false;
  }
}

PyObject* FormatField(PyObject* value, int64_t conversion, PyObject* spec) {
  py::object converted = Borrow(value);
  if (conversion == 's') converted = Steal(PyObject_Str(value));
  if (conversion == 'r') converted = Steal(PyObject_Repr(value));
  if (conversion == 'a') converted = Steal(PyObject_ASCII(value));
  return converted ? PyObject_Format(converted.ptr(), spec) : nullptr;
}

PyObject* DoDirectly(const ir::Op& op, const harmless::Operator& operation, PyObject* name,
                     std::span<PyObject* const> operands) {
  using harmless::BoolUnlessFailed;
  using harmless::NoneUnlessFailed;
  switch (op.code) {
    case ir::Opcode::kPyCall:
      // A bound method may borrow the callee's place for its object.
      return PyObject_Vectorcall(
          operands[0], operands.data() + 1,
          (operands.size() - 1 - op.keys.size()) | PY_VECTORCALL_ARGUMENTS_OFFSET, name);
    case ir::Opcode::kPyGetAttr:
      return PyObject_GetAttr(operands[0], name);
    case ir::Opcode::kPySetAttr:
      return NoneUnlessFailed(PyObject_SetAttr(operands[0], name, operands[1]));
    case ir::Opcode::kPyDelAttr:
      return NoneUnlessFailed(PyObject_SetAttr(operands[0], name, nullptr));
    case ir::Opcode::kPyGetItem:
      return PyObject_GetItem(operands[0], operands[1]);
    case ir::Opcode::kPySetItem:
      return NoneUnlessFailed(PyObject_SetItem(operands[0], operands[1], operands[2]));
    case ir::Opcode::kPyDelItem:
      return NoneUnlessFailed(PyObject_DelItem(operands[0], operands[1]));
    case ir::Opcode::kPyBinary:
      // NumPy would take an array with one reference for a temporary.
      return operation.binary(Borrow(operands[0]).ptr(), Borrow(operands[1]).ptr());
    case ir::Opcode::kPyCompare:
      return PyObject_RichCompare(operands[0], operands[1], operation.comparison);
    case ir::Opcode::kPyIn:
      return BoolUnlessFailed(PySequence_Contains(operands[1], operands[0]));
    case ir::Opcode::kPyTruth:
      return BoolUnlessFailed(PyObject_IsTrue(operands[0]));
    case ir::Opcode::kPyIter:
      return PyObject_GetIter(operands[0]);
    case ir::Opcode::kPyNext: {
      PyObject* item = PyIter_Next(operands[0]);
      return item != nullptr || PyErr_Occurred() != nullptr ? item : Py_NewRef(Unbound());
    }
    default:
      return FormatField(operands[0], op.number, operands.size() > 1 ? operands[1] : nullptr);
  }
}

}  // namespace seamjit::interp
