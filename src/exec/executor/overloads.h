// Ops that come down to a call of a method written in Python: operators, properties, constructors
// and their like. The executor runs that method as a graph, and the specialiser inlines it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "interp/python.h"
#include "ir/graph.h"

namespace seamjit::exec {

// What Python does with the method's result.
enum class Protocol : uint8_t {
  kPlain,
  kOperator,     // NotImplemented passes the op on.
  kConstructor,  // The result is None, and the op's is the new instance.
  kBool,
  kLength,
  kLengthAsBool,
  kAnyAsBool,
};

struct Overload {
  PyObject* method = nullptr;  // A Python function, jitted or not.
  Protocol protocol = Protocol::kPlain;
  // Indices of the op's operands. A constructor's first one stands for the new instance.
  std::vector<size_t> arguments;
};

// Reads classes as they are now. The specialiser's version also assumes that they stay so.
class ClassReader {
 public:
  ClassReader() = default;
  ClassReader(const ClassReader&) = delete;
  ClassReader& operator=(const ClassReader&) = delete;
  virtual ~ClassReader() = default;
  // Both are borrowed, or null.
  virtual PyObject* Attribute(PyTypeObject* type, const std::string& name);
  virtual PyObject* Member(PyObject* descriptor, std::string_view name);

  bool GetsPlainly(PyTypeObject* type);
  bool SetsPlainly(PyTypeObject* type);
};

// `types` are those of the operands, null where unknown. `callee` is a call's, if it is known.
std::optional<Overload> FindOverload(const ir::Op& op, std::span<PyTypeObject* const> types,
                                     PyObject* callee, ClassReader& reader);

// The op's result, from the method's, which is taken over. `kept` are the new instance, or an
// operator's operands. Null, in and out, means an exception.
PyObject* FinishOverload(const ir::Op& op, Protocol protocol, std::span<PyObject* const> kept,
                         PyObject* result);

bool IsPythonMethod(PyObject* on_class);

}  // namespace seamjit::exec
