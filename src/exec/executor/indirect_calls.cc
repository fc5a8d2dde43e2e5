#include "exec/executor/indirect_calls.h"

#include "exec/executor/executor.h"
#include "exec/executor/generic_op.h"
#include "exec/executor/overloads.h"
#include "interp/instances.h"
#include "interp/layout/frame_layout.h"
#include "interp/layout/instance_layout.h"

namespace seamjit::exec {
namespace {

using ir::Opcode;

struct IndirectCall {
  py::object function;
  py::list arguments = py::list();  // The last are named by `keywords`.
  py::list keywords = py::list();
  Protocol protocol = Protocol::kPlain;
};

PyObject* RunAction(PyObject* capsule, PyObject* /*unused*/) {
  return (
      *static_cast<const std::function<PyObject*()>*>(PyCapsule_GetPointer(capsule, nullptr)))();
}

bool MayBeIndirect(const Step& step, interp::Operands operands) {
  if (step.code == Opcode::kPyCall &&
      (PyType_Check(operands[0]) || Py_IS_TYPE(operands[0], PartialType())))
    return true;
  return std::ranges::any_of(
      operands.first(std::min<size_t>(operands.size(), 2)),
      [](PyObject* operand) { return interp::IsWrittenInPython(Py_TYPE(operand)); });
}

std::optional<IndirectCall> ThroughClass(const ir::Op& op, interp::Operands operands) {
  std::vector<PyTypeObject*> types;
  for (PyObject* operand : operands) types.push_back(Py_TYPE(operand));
  ClassReader reader;
  const std::optional<Overload> overload = FindOverload(op, types, operands[0], reader);
  if (!overload) return std::nullopt;
  IndirectCall call{.function = Borrow(overload->method), .protocol = overload->protocol};
  for (const size_t index : overload->arguments) call.arguments.append(operands[index]);
  return call;
}

std::optional<IndirectCall> ThroughPartial(const ir::Op& op, interp::Operands operands,
                                           Feedback& feedback) {
  const py::handle partial = operands[0];
  IndirectCall call{.function = partial.attr("func"), .arguments = py::list(partial.attr("args"))};
  Feedback::PartialShape shape{call.arguments.size(), PyMethod_Check(call.function.ptr()) != 0, {}};
  if (shape.is_of_method) {
    call.arguments.insert(0, call.function.attr("__self__"));
    call.function = call.function.attr("__func__");
  }
  const auto append = [&](interp::Operands values) {
    for (PyObject* value : values) call.arguments.append(value);
  };
  append(operands.subspan(1, operands.size() - 1 - op.keys.size()));
  for (const auto [name, value] : py::dict(partial.attr("keywords"))) {
    if (!PyUnicode_CheckExact(name.ptr()) ||
        std::ranges::count(op.keys, name.cast<std::string>()) != 0)
      return std::nullopt;
    shape.keywords.push_back(name.cast<std::string>());
    call.keywords.append(name);
    call.arguments.append(value);
  }
  append(operands.last(op.keys.size()));
  // From 3.14 an argument may be a placeholder for a later one.
  const py::object placeholder =
      py::getattr(py::module_::import("functools"), "Placeholder", partial);
  if (std::ranges::any_of(call.arguments,
                          [&](py::handle argument) { return argument.is(placeholder); }))
    return std::nullopt;
  feedback.SawPartial(std::move(shape));
  return call;
}

void NoteFieldAccess(const ir::Op& op, PyObject* instance, Feedback& feedback) {
  const py::object name = Steal(PyUnicode_InternFromString(op.text.c_str()));
  if (!name) throw py::error_already_set();
  const bool is_there = interp::FindField(instance, name.ptr(), -1) != nullptr;
  feedback.found_own_field |= is_there;
  feedback.needs_field_lookup |=
      interp::ValuesOf(instance) == nullptr || (op.code == Opcode::kPySetAttr && !is_there);
}

PyObject* RunIndirectCall(const ir::Op& op, IndirectCall& call, Unit& helper,
                          interp::Operands operands) {
  PyObject** arguments = PySequence_Fast_ITEMS(call.arguments.ptr());
  if (call.protocol == Protocol::kConstructor) {
    PyObject* instance = interp::NewInstance(reinterpret_cast<PyTypeObject*>(operands[0]), {}, {});
    if (instance == nullptr) return nullptr;
    Py_SETREF(arguments[0], instance);
    operands = {arguments, 1};
  }
  const py::object keywords =
      Steal(call.keywords.empty() ? nullptr : PyList_AsTuple(call.keywords.ptr()));
  if (!keywords && !call.keywords.empty()) return nullptr;
  PyObject* result = CallGraph(helper, call.function.ptr(), arguments,
                               call.arguments.size() - call.keywords.size(), keywords.ptr());
  return FinishOverload(op, call.protocol, operands, result);
}

}  // namespace

PyTypeObject* PartialType() {
  static PyObject* type = nullptr;
  if (type == nullptr)
    type = py::object(py::module_::import("_functools").attr("partial")).release().ptr();
  return reinterpret_cast<PyTypeObject*>(type);
}

PyObject* UnderFrameOf(Unit& unit, const Step& step, const std::function<PyObject*()>& action) {
  static PyMethodDef definition = {"resume", RunAction, METH_NOARGS, nullptr};
  PyObject* frame = unit.runtime.FrameAt(step.op);
  void* address = const_cast<std::function<PyObject*()>*>(&action);
  const py::object capsule =
      Steal(frame != nullptr ? PyCapsule_New(address, nullptr, nullptr) : nullptr);
  const py::object callee = Steal(capsule ? PyCFunction_New(&definition, capsule.ptr()) : nullptr);
  if (!callee) return nullptr;
  // The original makes no such call, and must not recurse deeper than we do.
  int& frames_left = interp::FramesLeft(*PyThreadState_Get());
  frames_left += interp::kFramesPerCCall;
  PyObject* result = PyObject_CallOneArg(frame, callee.ptr());
  frames_left -= interp::kFramesPerCCall;
  return result;
}

std::optional<PyObject*> TryIndirectCall(Unit& unit, const Step& step,
                                         interp::Operands operands) try {
  if (!MayBeIndirect(step, operands)) return std::nullopt;
  const ir::Op& op = unit.graph().ops[step.op];
  Feedback& feedback = unit.feedback[step.op];
  if ((step.code == Opcode::kPyGetAttr || step.code == Opcode::kPySetAttr) &&
      interp::IsWrittenInPython(Py_TYPE(operands[0])) && !PyType_Check(operands[0]))
    NoteFieldAccess(op, operands[0], feedback);
  const bool is_partial = step.code == Opcode::kPyCall && Py_IS_TYPE(operands[0], PartialType());
  std::optional<IndirectCall> call =
      is_partial ? ThroughPartial(op, operands, feedback) : ThroughClass(op, operands);
  if (!call || !PyFunction_Check(call->function.ptr())) return std::nullopt;
  Unit* helper = unit.program.HelperUnitFor(call->function.ptr(), unit);
  if (is_partial) feedback.SawCallee(helper);
  if (helper == nullptr || !MayRunHelper()) return std::nullopt;
  for (const std::string& key : op.keys) call->keywords.append(key);
  feedback.needed_frame = true;
  return UnderFrameOf(unit, step, [&] { return RunIndirectCall(op, *call, *helper, operands); });
} catch (const std::exception&) {
  return std::nullopt;  // Memory ran out before anything was done.
}

}  // namespace seamjit::exec
