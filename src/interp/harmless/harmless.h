// Ops on operands that cannot reach user code or warn, and so need no frame.
//
// Each function gives a new reference, or null having done nothing. With null, an exception may be
// set: the op would raise, and is done again under a frame.
#pragma once

#include <span>

#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::interp::harmless {

// An op's `text`, decoded.
struct Operator {
  unaryfunc unary = nullptr;
  binaryfunc binary = nullptr;
  int comparison = 0;  // Py_LT and so on.
};

Operator DecodeOperator(const ir::Op& op);

// dispatch.cc: the operators, tests and subscripts, which need nothing but their operands.
PyObject* Compute(const ir::Op& op, const Operator& operation, std::span<PyObject* const> operands);

// operators.cc
PyObject* Unary(const Operator& operation, PyObject* operand);
PyObject* Binary(const Operator& operation, PyObject* left, PyObject* right);
bool AreComparable(PyObject* left, PyObject* right);
PyObject* Compare(const Operator& operation, PyObject* left, PyObject* right);
PyObject* Truth(PyObject* operand);

// containers.cc
PyObject* GetItem(PyObject* container, PyObject* index);
PyObject* SetItem(PyObject* container, PyObject* index, PyObject* value);
PyObject* Contains(PyObject* container, PyObject* item);
PyObject* Unpack(PyObject* sequence, Py_ssize_t count);
bool IsIterable(PyObject* object);
PyObject* Next(PyObject* iterator);

// displays.cc
// Gives a new list or tuple its items. Passes null along.
PyObject* Filled(PyObject* list_or_tuple, std::span<PyObject* const> items);
PyObject* DictDisplay(std::span<PyObject* const> keys_and_values);
PyObject* SetDisplay(std::span<PyObject* const> items);
PyObject* Format(std::span<PyObject* const> operands, int64_t conversion);
PyObject* JoinStrings(std::span<PyObject* const> parts);
PyObject* Spread(PyObject* iterable, bool is_sole);
PyObject* MakeFunction(PyObject* code, PyObject* globals, std::span<PyObject* const> operands);

// attributes.cc
PyObject* GetAttribute(PyObject* owner, PyObject* name);
PyObject* SetAttribute(PyObject* owner, PyObject* name, PyObject* value);

// calls.cc: a few builtins, and the `math` module.
class Calls {
 public:
  Calls();

  [[nodiscard]] PyObject* Call(PyObject* callee, std::span<PyObject* const> arguments) const;

 private:
  [[nodiscard]] bool Accepts(PyObject* callee, std::span<PyObject* const> arguments) const;

  // Functions are known by their C definitions, which no assignment to a module can change.
  const PyMethodDef* len_;
  const PyMethodDef* abs_;
  const PyMethodDef* min_;
  const PyMethodDef* max_;
  const PyMethodDef* append_;
  const PyModuleDef* math_;
};

}  // namespace seamjit::interp::harmless
