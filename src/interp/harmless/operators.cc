// Arithmetic, comparison and truth.
#include <cfloat>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "interp/harmless/exact_types.h"
#include "interp/harmless/harmless.h"

namespace seamjit::interp::harmless {
namespace {

PyObject* Power(PyObject* base, PyObject* exponent) {
  return PyNumber_Power(base, exponent, Py_None);
}

bool IsDouble(PyObject* object) { return IsFloat64(object) || PyFloat_CheckExact(object); }

double ToDouble(PyObject* number) {
  return IsDouble(number) ? PyFloat_AS_DOUBLE(number) : PyLong_AsDouble(number);
}

// A result that is neither huge nor tiny raised no flag that NumPy reports.
PyObject* Float64Arithmetic(binaryfunc operation, double left, double right) {
  double result = NAN;
  bool zero_is_exact = true;
  if (operation == PyNumber_Add) {
    result = left + right;
  } else if (operation == PyNumber_Subtract) {
    result = left - right;
  } else if (operation == PyNumber_Multiply) {
    result = left * right;
    zero_is_exact = left == 0 || right == 0;
  } else if (operation == PyNumber_TrueDivide) {
    result = left / right;
    zero_is_exact = left == 0;
  }
  if (!std::isfinite(result)) return nullptr;
  if (std::fabs(result) <= DBL_MIN && !(result == 0 && zero_is_exact)) return nullptr;
  PyObject* scalar = PyArrayScalar_New(Double);
  if (scalar != nullptr) PyArrayScalar_ASSIGN(scalar, Double, result);
  return scalar;
}

}  // namespace

Operator DecodeOperator(const ir::Op& op) {
  // The operands are immutable, so an in-place operator does what the plain one does.
  static const std::unordered_map<std::string_view, Operator> kOperators = {
      {"+", {PyNumber_Positive, PyNumber_Add}},
      {"-", {PyNumber_Negative, PyNumber_Subtract}},
      {"~", {PyNumber_Invert}},
      {"*", {.binary = PyNumber_Multiply}},
      {"/", {.binary = PyNumber_TrueDivide}},
      {"//", {.binary = PyNumber_FloorDivide}},
      {"%", {.binary = PyNumber_Remainder}},
      {"**", {.binary = Power}},
      {"<<", {.binary = PyNumber_Lshift}},
      {">>", {.binary = PyNumber_Rshift}},
      {"&", {.binary = PyNumber_And}},
      {"|", {.binary = PyNumber_Or}},
      {"^", {.binary = PyNumber_Xor}},
      {"<", {.comparison = Py_LT}},
      {"<=", {.comparison = Py_LE}},
      {"==", {.comparison = Py_EQ}},
      {"!=", {.comparison = Py_NE}},
      {">", {.comparison = Py_GT}},
      {">=", {.comparison = Py_GE}}};
  const auto found = kOperators.find(op.text);
  return found == kOperators.end() ? Operator() : found->second;
}

PyObject* Unary(const Operator& operation, PyObject* operand) {
  // Inverting a bool warns from Python 3.12.
  const bool is_safe = (IsPlain(operand) && !PyBool_Check(operand)) || IsFloat64(operand);
  return is_safe ? operation.unary(operand) : nullptr;
}

PyObject* Binary(const Operator& operation, PyObject* left, PyObject* right) {
  if (operation.binary == nullptr) return nullptr;
  if (IsPlain(left) && IsPlain(right)) return operation.binary(left, right);
  if ((IsDouble(left) || IsSmallInteger(left)) && (IsDouble(right) || IsSmallInteger(right))) {
    return Float64Arithmetic(operation.binary, ToDouble(left), ToDouble(right));
  }
  return nullptr;
}

bool AreComparable(PyObject* left, PyObject* right) {
  return (IsPlain(left) && IsPlain(right)) || (FitsFloat64(left) && FitsFloat64(right)) ||
         (IsFloat32(left) && FitsFloat32(right)) || (IsFloat32(right) && FitsFloat32(left));
}

PyObject* Compare(const Operator& operation, PyObject* left, PyObject* right) {
  return AreComparable(left, right) ? PyObject_RichCompare(left, right, operation.comparison)
                                    : nullptr;
}

PyObject* Truth(PyObject* operand) {
  if (PyBool_Check(operand)) return Py_NewRef(operand);
  const bool is_safe = IsPlain(operand) || IsNumPyReal(operand) || IsBuiltinContainer(operand);
  return is_safe ? BoolUnlessFailed(PyObject_IsTrue(operand)) : nullptr;
}

}  // namespace seamjit::interp::harmless
