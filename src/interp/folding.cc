#include "interp/folding.h"

#include <algorithm>
#include <set>

#include "interp/code_objects.h"
#include "interp/frontend/literals.h"
#include "interp/harmless/exact_types.h"
#include "interp/interrupts.h"
#include "interp/kinds.h"
#include "interp/layout/object_layout.h"
#include "interp/op_code.h"

namespace seamjit::interp {
namespace {

constexpr int64_t kMaxFoldedBits = 1024;
constexpr Py_ssize_t kMaxFoldedLength = 256;
// For an argument that counts factors or digits.
constexpr size_t kMaxCountBits = 8;

Operands TupleItems(PyObject* tuple) {
  return {PySequence_Fast_ITEMS(tuple), static_cast<size_t>(PyTuple_GET_SIZE(tuple))};
}

bool IsSmallNumber(PyObject* object) {
  return PyLong_CheckExact(object) ? BitLength(object) <= kMaxFoldedBits
                                   : In(KindOf(object), kNumbers);
}

// Given a wider int, NumPy may fall back on Python's unbounded arithmetic.
bool IsMachineNumber(PyObject* object) { return In(KindOf(object), kNumbers & ~Only(kWideInt)); }
bool IsNumPyNumber(PyObject* object) { return In(KindOf(object), kNumPyKinds); }

bool IsSmallConstant(PyObject* object) {
  if (PyUnicode_CheckExact(object)) return PyUnicode_GET_LENGTH(object) <= kMaxFoldedLength;
  if (!PyTuple_CheckExact(object)) return object == Py_None || IsSmallNumber(object);
  return PyTuple_GET_SIZE(object) <= kMaxFoldedLength &&
         std::ranges::all_of(TupleItems(object), IsSmallConstant);
}

// Sets and dicts tell one NaN from another, so each run makes its own.
bool IsShareable(PyObject* object) {
  return IsSmallNumber(object) && py::bool_(py::handle(object).attr("__eq__")(py::handle(object)));
}

bool IsTupleOf(PyObject* object, bool (*test)(PyObject*)) {
  return PyTuple_CheckExact(object) && std::ranges::all_of(TupleItems(object), test);
}

bool StaysSmall(std::string_view operation, PyObject* left, PyObject* right) {
  if ((operation != "**" && operation != "<<") || !PyLong_Check(left) || !PyLong_Check(right)) {
    return true;
  }
  // Clipped, if it is too large.
  const Py_ssize_t count = PyNumber_AsSsize_t(right, nullptr);
  const auto bits = static_cast<int64_t>(BitLength(left));
  if (operation == "<<") return count <= kMaxFoldedBits - bits;
  return bits <= 1 || count <= kMaxFoldedBits / (bits - 1);
}

bool IsShortCount(PyObject* count) {
  return PyLong_Check(count) && BitLength(count) <= kMaxCountBits;
}

bool IsNumPyScalarFunction(PyObject* callee) {
  if (!PyType_Check(callee)) return PyObject_TypeCheck(callee, &PyUFunc_Type) != 0;
  auto* type = reinterpret_cast<PyTypeObject*>(callee);
  return type == &PyBoolArrType_Type || PyType_IsSubtype(type, &PyNumberArrType_Type) != 0;
}

bool IsPureAndCheap(std::string_view name, PyObject* callee, Operands arguments) {
  static const std::set<std::string_view> kOfAnyConstant = {"bool", "complex", "float", "int",
                                                            "len",  "max",     "min"};
  const auto all = [&](bool (*test)(PyObject*)) { return std::ranges::all_of(arguments, test); };
  if (arguments.empty() || !all(IsSmallConstant)) return false;
  if (kOfAnyConstant.contains(name)) return true;
  if (name.starts_with("numpy.")) return IsNumPyScalarFunction(callee) && all(IsMachineNumber);
  if (name == "math.factorial" || name == "math.comb" || name == "math.perm") {
    return all(IsShortCount);
  }
  if (name.starts_with("math.")) {
    return all(
        [](PyObject* item) { return IsSmallNumber(item) || IsTupleOf(item, IsSmallNumber); });
  }
  if (!all(std::ranges::any_of(arguments, IsNumPyNumber) ? IsMachineNumber : IsSmallNumber)) {
    return false;
  }
  if (name == "pow") return arguments.size() != 2 || StaysSmall("**", arguments[0], arguments[1]);
  if (name == "round") return arguments.size() == 1 || IsShortCount(arguments[1]);
  return name == "abs" || name == "divmod";
}

}  // namespace

py::object RunStrictly(const ir::Op& op, Operands operands, py::handle original) {
  const FramedOp framed = CodeForOp(op, original);
  // New globals have a new registry, in which no warning counts as already shown.
  const py::dict globals(py::arg("__name__") = kQuietFile);
  const py::object function = Steal(PyFunction_New(framed.code.ptr(), globals.ptr()));
  const py::object context = Steal(function ? PyContext_CopyCurrent() : nullptr);
  if (!context) throw py::error_already_set();
  py::list arguments;
  for (PyObject* operand : operands) arguments.append(operand);
  context.attr("run")(py::module_::import("numpy").attr("seterr"), py::arg("all") = "raise");
  const QuietWarnings as_errors("error");
  try {
    return context.attr("run")(function, *arguments, *framed.extra_arguments);
  } catch (py::error_already_set& error) {
    // An exception from any deeper is a signal handler's.
    const bool is_own = !error.trace() || error.trace().attr("tb_next").is_none();
    if (!is_own || !error.matches(PyExc_Exception)) throw;
    return {};
  }
}

py::object FoldOp(const ir::Op& op, Operands operands, py::handle original) {
  using enum ir::Opcode;
  const bool is_operator =
      op.code == kPyUnary || op.code == kPyBinary || op.code == kPyInPlace || op.code == kPyCompare;
  // Arithmetic on anything but numbers builds an object, of any size.
  const bool is_arithmetic = is_operator && op.code != kPyCompare;
  if (!std::ranges::all_of(operands, is_arithmetic ? IsSmallNumber : IsSmallConstant)) return {};
  if (is_arithmetic && !StaysSmall(op.text, operands.front(), operands.back())) return {};

  py::object result = Steal(harmless::Compute(op, harmless::DecodeOperator(op), operands));
  if (PyErr_Occurred() != nullptr) DiscardError();
  if (!result && is_operator && original && std::ranges::any_of(operands, IsNumPyNumber) &&
      std::ranges::all_of(operands, IsMachineNumber)) {
    result = RunStrictly(op, operands, original);
  }
  if (!result) return {};
  const bool is_part = PyTuple_CheckExact(operands[0]) &&
                       (result.is(py::handle(operands[0])) ||
                        std::ranges::count(TupleItems(operands[0]), result.ptr()) != 0);
  return is_part || IsShareable(result.ptr()) ? result : py::object();
}

py::object FoldCall(const ir::Op& op, std::string_view name, Operands operands,
                    py::handle original) {
  const Operands arguments = operands.subspan(1);
  if (!op.keys.empty() || !IsPureAndCheap(name, operands[0], arguments)) return {};
  const py::object result = RunStrictly(op, operands, original);
  if (!result) return {};
  const bool is_new_tuple =
      IsTupleOf(result.ptr(), IsShareable) && std::ranges::all_of(arguments, IsSmallNumber);
  return is_new_tuple || IsShareable(result.ptr()) ? result : py::object();
}

std::optional<ir::Evaluator::Constant> ConstantEvaluator::Evaluate(
    const ir::Op& op, std::span<const int64_t> operands) {
  std::vector<PyObject*> objects;
  for (const int64_t number : operands)
    objects.push_back(PyList_GET_ITEM(constants_.ptr(), number));
  const py::object result = FoldOp(op, objects);
  if (!result) return std::nullopt;
  const Operands known(PySequence_Fast_ITEMS(constants_.ptr()), constants_.size());
  const int64_t number = std::ranges::find(known, result.ptr()) - known.begin();
  if (number == std::ssize(known)) constants_.append(result);
  return Constant{number, DescribeLiteral(result)};
}

size_t ConstantEvaluator::ArmTaken(const ir::Op& branch, int64_t selector) {
  PyObject* object = PyList_GET_ITEM(constants_.ptr(), selector);
  if (branch.code == ir::Opcode::kSwitch) return object == Py_True ? 0 : 1;
  return std::min<size_t>(PyLong_AsSsize_t(object), branch.arms.size() - 1);
}

}  // namespace seamjit::interp
