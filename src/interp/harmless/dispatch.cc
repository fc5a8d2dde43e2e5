// PyExecuteRuntime's path with no frame.
#include <algorithm>
#include <utility>

#include "interp/context_methods.h"
#include "interp/harmless/exact_types.h"
#include "interp/harmless/harmless.h"
#include "interp/layout/lazy_import.h"
#include "interp/py_execute.h"

#include "interp/interrupts.h"

namespace seamjit::interp {
namespace {

using harmless::BoolUnlessFailed;
using harmless::Filled;
using harmless::NoneUnlessFailed;
using ir::Opcode;

PyObject* NullIfUnbound(PyObject* value) { return value == Unbound() ? nullptr : value; }

PyObject* SwapHandledException(PyObject* exception) {
  PyObject* previous = std::exchange(PyThreadState_Get()->exc_info->exc_value,
                                     exception == Py_None ? nullptr : Py_NewRef(exception));
  return previous == nullptr ? Py_NewRef(Py_None) : previous;
}

PyObject* MatchException(PyObject* exception, PyObject* wanted) {
  const Operands classes = PyTuple_Check(wanted)
                               ? Operands(PySequence_Fast_ITEMS(wanted), PyTuple_GET_SIZE(wanted))
                               : Operands(&wanted, 1);
  if (!std::ranges::all_of(classes, [](PyObject* type) { return PyExceptionClass_Check(type); })) {
    return nullptr;
  }
  return BoolUnlessFailed(PyErr_GivenExceptionMatches(exception, wanted));
}

PyObject* ExceptionInfo(PyObject* exception) {
  const py::object traceback = Steal(PyException_GetTraceback(exception));
  return PyTuple_Pack(3, Py_TYPE(exception), exception, traceback ? traceback.ptr() : Py_None);
}

}  // namespace

PyObject* harmless::Compute(const ir::Op& op, const Operator& operation, Operands operands) {
  switch (op.code) {
    case Opcode::kPyUnary:
      return Unary(operation, operands[0]);
    case Opcode::kPyBinary:
    case Opcode::kPyInPlace:
      return Binary(operation, operands[0], operands[1]);
    case Opcode::kPyCompare:
      return Compare(operation, operands[0], operands[1]);
    case Opcode::kPyIs:
      return Py_NewRef(operands[0] == operands[1] ? Py_True : Py_False);
    case Opcode::kPyIn:
      return Contains(operands[1], operands[0]);
    case Opcode::kPyTruth:
      return Truth(operands[0]);
    case Opcode::kPyNot:
      return Py_NewRef(operands[0] == Py_True ? Py_False : Py_True);
    case Opcode::kPyGetItem:
      return GetItem(operands[0], operands[1]);
    case Opcode::kPyUnpack:
      return Unpack(operands[0], op.number);
    case Opcode::kTupleGet:
      return Py_NewRef(PyTuple_GET_ITEM(operands[0], op.number));
    default:
      return nullptr;
  }
}

PyObject* PyExecuteRuntime::TryHarmless(ir::ValueId op, Operands operands) {
  PyObject* result = Attempt(op, operands);
  if (result == nullptr && PyErr_Occurred() != nullptr) DiscardError();
  return result;
}

PyObject* PyExecuteRuntime::LoadGlobal(PyObject* name) const {
  for (PyObject* scope : {globals_.ptr(), builtins_.ptr()}) {
    if (!PyDict_CheckExact(scope)) return nullptr;
    PyObject* value = PyDict_GetItemWithError(scope, name);
    if (value != nullptr || PyErr_Occurred() != nullptr) return Py_XNewRef(UnlessLazy(value));
  }
  return nullptr;
}

// Like TryHarmless, but may leave an exception set.
PyObject* PyExecuteRuntime::Attempt(ir::ValueId op, Operands operands) {
  const ir::Op& what = lowered_.graph.ops[op];
  const Site& site = sites_[op];
  switch (what.code) {
    case Opcode::kGlobalLoad:
      return LoadGlobal(site.name.ptr());
    case Opcode::kGlobalStore:
      return NoneUnlessFailed(PyDict_SetItem(globals_.ptr(), site.name.ptr(), operands[0]));
    case Opcode::kCellNew:
      return PyCell_New(NullIfUnbound(operands[0]));
    case Opcode::kCellLoad:
      return Py_XNewRef(PyCell_GET(operands[0]));
    case Opcode::kCellPeek: {
      PyObject* content = PyCell_GET(operands[0]);
      return Py_NewRef(content == nullptr ? Unbound() : content);
    }
    case Opcode::kCellStore:
      return NoneUnlessFailed(PyCell_Set(operands[0], NullIfUnbound(operands[1])));
    case Opcode::kPyGetAttr:
      return harmless::GetAttribute(operands[0], site.name.ptr());
    case Opcode::kPySetAttr:
      return harmless::SetAttribute(operands[0], site.name.ptr(), operands[1]);
    case Opcode::kPySetItem:
      return harmless::SetItem(operands[0], operands[1], operands[2]);
    case Opcode::kPyCall:
      return what.keys.empty() ? calls_.Call(operands[0], operands.subspan(1)) : nullptr;
    case Opcode::kPyTuple:
      return Filled(PyTuple_New(std::ssize(operands)), operands);
    case Opcode::kPyList:
      return Filled(PyList_New(std::ssize(operands)), operands);
    case Opcode::kPyDict:
      return harmless::DictDisplay(operands);
    case Opcode::kPySet:
      return harmless::SetDisplay(operands);
    case Opcode::kPyFormat:
      return harmless::Format(operands, what.number);
    case Opcode::kPyJoin:
      return harmless::JoinStrings(operands);
    case Opcode::kPySpread:
      return harmless::Spread(operands[0], what.number != 0);
    case Opcode::kPyFunction:
      return harmless::MakeFunction(PyList_GET_ITEM(lowered_.constants.ptr(), what.number),
                                    globals_.ptr(), operands);
    case Opcode::kPySlice:
      return PySlice_New(operands[0], operands[1], operands[2]);
    case Opcode::kPyIter:
      return harmless::IsIterable(operands[0]) ? PyObject_GetIter(operands[0]) : nullptr;
    case Opcode::kPyNext:
      return harmless::Next(operands[0]);
    case Opcode::kExceptionSwap:
      return SwapHandledException(operands[0]);
    case Opcode::kExceptionMatch:
      return MatchException(operands[0], operands[1]);
    case Opcode::kExceptionInfo:
      return ExceptionInfo(operands[0]);
    case Opcode::kContextMethods:
      return PlainContextMethods(operands[0]);
    case Opcode::kKeep:
      return Py_NewRef(Py_None);
    default:
      return harmless::Compute(what, site.operation, operands);
  }
}

}  // namespace seamjit::interp
