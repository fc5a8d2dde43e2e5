#include "exec/executor/overloads.h"

#include <map>
#include <numeric>

#include "exec/jit_function.h"
#include "exec/known_callables.h"
#include "interp/instances.h"
#include "interp/layout/instance_layout.h"

namespace seamjit::exec {
namespace {

using ir::Opcode;

struct Candidate {
  PyObject* method;
  size_t self;  // 0 for the left operand, and 1 for the right.
};

// The stems of an operator's method and of its reflection.
std::pair<std::string, std::string> StemsOf(const ir::Op& op) {
  static const std::map<std::string, std::string> arithmetic = {
      {"+", "add"}, {"-", "sub"},     {"*", "mul"},    {"/", "truediv"}, {"//", "floordiv"},
      {"%", "mod"}, {"**", "pow"},    {"@", "matmul"}, {"&", "and"},     {"|", "or"},
      {"^", "xor"}, {"<<", "lshift"}, {">>", "rshift"}};
  static const std::map<std::string, std::pair<std::string, std::string>> comparisons = {
      {"==", {"eq", "eq"}}, {"!=", {"ne", "ne"}}, {"<", {"lt", "gt"}},
      {"<=", {"le", "ge"}}, {">", {"gt", "lt"}},  {">=", {"ge", "le"}}};
  if (op.code == Opcode::kPyCompare) return comparisons.at(op.text);
  return {arithmetic.at(op.text), "r" + arithmetic.at(op.text)};
}

// These give NotImplemented for any plain instance.
bool DeclinesInstances(const PyTypeObject* type) {
  return type == &PyFloat_Type || type == &PyLong_Type || type == &PyBool_Type ||
         type == &PyComplex_Type;
}

// The methods that Python tries, in order, unless a subclass or a sequence changes the rules.
std::vector<Candidate> CandidatesFor(const ir::Op& op, PyTypeObject* left, PyTypeObject* right,
                                     ClassReader& reader) {
  const auto [stem, reflection] = StemsOf(op);
  std::vector<Candidate> candidates;
  const auto add = [&](size_t self, const std::string& name) {
    PyTypeObject* own = self == 0 ? left : right;
    if (DeclinesInstances(own) && interp::IsPlainClass(self == 0 ? right : left)) return;
    if (PyObject* method = reader.Attribute(own, "__" + name + "__"))
      candidates.push_back({method, self});
  };
  if (op.code == Opcode::kPyInPlace) add(0, "i" + stem);
  add(0, stem);
  if (left != right || op.code == Opcode::kPyCompare) add(1, reflection);
  return candidates;
}

bool FallsBackOnSequence(const ir::Op& op, const PyTypeObject* type) {
  const PySequenceMethods* sequence = type->tp_as_sequence;
  if (sequence == nullptr) return false;
  if (op.text == "+")
    return interp::IsWrittenInPython(type) &&
           (sequence->sq_concat != nullptr || sequence->sq_inplace_concat != nullptr);
  return op.text == "*" &&
         (sequence->sq_repeat != nullptr || sequence->sq_inplace_repeat != nullptr);
}

std::optional<Overload> FindOperator(const ir::Op& op, PyTypeObject* left, PyTypeObject* right,
                                     ClassReader& reader) {
  if (left == nullptr || right == nullptr ||
      (left != right && PyType_IsSubtype(right, left) != 0) ||
      !(interp::IsWrittenInPython(left) || DeclinesInstances(left)) ||
      FallsBackOnSequence(op, left) || FallsBackOnSequence(op, right)) {
    return std::nullopt;
  }
  const std::vector<Candidate> candidates = CandidatesFor(op, left, right, reader);
  if (candidates.empty()) return std::nullopt;
  const auto [method, self] = candidates[0];
  return Overload{method, Protocol::kOperator, {self, 1 - self}};
}

PyObject* PassOperatorOn(const ir::Op& op, std::span<PyObject* const> operands) {
  ClassReader reader;
  const std::vector<Candidate> candidates =
      CandidatesFor(op, Py_TYPE(operands[0]), Py_TYPE(operands[1]), reader);
  std::vector<py::object> methods;  // One may remove the next from its class.
  for (const Candidate& candidate : candidates) methods.push_back(Borrow(candidate.method));
  for (size_t i = 1; i < candidates.size(); ++i) {
    PyObject* self = operands[candidates[i].self];
    const descrgetfunc bind = Py_TYPE(methods[i].ptr())->tp_descr_get;
    const py::object bound =
        bind != nullptr
            ? Steal(bind(methods[i].ptr(), self, reinterpret_cast<PyObject*>(Py_TYPE(self))))
            : methods[i];
    PyObject* result =
        bound ? PyObject_CallOneArg(bound.ptr(), operands[1 - candidates[i].self]) : nullptr;
    if (result != Py_NotImplemented) return result;
    Py_DECREF(result);
  }
  if (op.text == "==" || op.text == "!=")
    return PyBool_FromLong((operands[0] == operands[1]) == (op.text == "==") ? 1 : 0);
  std::string name = op.code == Opcode::kPyInPlace ? op.text + "=" : op.text;
  if (name == "**") name = "** or pow()";
  return PyErr_Format(PyExc_TypeError,
                      op.code == Opcode::kPyCompare
                          ? "'%s' not supported between instances of '%.100s' and '%.100s'"
                          : "unsupported operand type(s) for %s: '%.100s' and '%.100s'",
                      name.c_str(), Py_TYPE(operands[0])->tp_name, Py_TYPE(operands[1])->tp_name);
}

std::vector<size_t> OperandsFrom(size_t first, const ir::Op& op, size_t count) {
  std::vector<size_t> indices((op.code == Opcode::kPyCall ? count : op.operands.size()) - first);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

// Of a class that collections.namedtuple made, or null.
PyObject* NamedTupleMaker(PyTypeObject* type, ClassReader& reader) {
  PyObject* wrapper = reader.Attribute(type, "__new__");
  if (wrapper == nullptr || !Py_IS_TYPE(wrapper, &PyStaticMethod_Type)) return nullptr;
  PyObject* maker = reader.Member(wrapper, "__func__");
  if (maker == nullptr || !PyFunction_Check(maker)) return nullptr;
  const py::handle names = reinterpret_cast<PyCodeObject*>(PyFunction_GET_CODE(maker))->co_names;
  return py::len(names) == 1 && names.contains("_tuple_new") ? maker : nullptr;
}

std::optional<Overload> FindConstructor(PyTypeObject* type, std::vector<size_t> arguments,
                                        ClassReader& reader) {
  if (!interp::IsPlainClass(type) ||
      !interp::Wraps(reader.Attribute(Py_TYPE(type), "__call__"),
                     reinterpret_cast<void*>(PyType_Type.tp_call)) ||
      reader.Attribute(type, "__del__") != nullptr) {
    return std::nullopt;
  }
  PyObject* initialiser = reader.Attribute(type, "__init__");
  if (PyType_FastSubclass(type, Py_TPFLAGS_TUPLE_SUBCLASS)) {
    if (!interp::Wraps(initialiser, reinterpret_cast<void*>(PyBaseObject_Type.tp_init)))
      return std::nullopt;
    return Overload{NamedTupleMaker(type, reader), Protocol::kPlain, std::move(arguments)};
  }
  reader.Attribute(type, "__abstractmethods__");  // It changes with the flag.
  if (PyType_HasFeature(type, Py_TPFLAGS_IS_ABSTRACT) ||
      reader.Attribute(type, "__new__") != reader.Attribute(&PyBaseObject_Type, "__new__"))
    return std::nullopt;
  return Overload{initialiser, Protocol::kConstructor, std::move(arguments)};
}

PyObject* Accessor(PyTypeObject* type, const std::string& name, std::string_view which,
                   ClassReader& reader) {
  const auto is_property = [](PyObject* found) {
    return found != nullptr && Py_IS_TYPE(found, &PyProperty_Type);
  };
  if (!is_property(ClassReader().Attribute(type, name))) return nullptr;
  return reader.Member(reader.Attribute(type, name), which);
}

std::optional<Overload> Find(const ir::Op& op, std::span<PyTypeObject* const> types,
                             PyObject* callee, ClassReader& reader) {
  const auto method = [&](size_t self, const char* name,
                          Protocol protocol = Protocol::kPlain) -> std::optional<Overload> {
    if (types[self] == nullptr || !interp::IsWrittenInPython(types[self])) return std::nullopt;
    return Overload{reader.Attribute(types[self], name), protocol,
                    OperandsFrom(self, op, types.size())};
  };
  const bool is_instance = types[0] != nullptr && interp::IsWrittenInPython(types[0]);
  switch (op.code) {
    case Opcode::kPyBinary:
    case Opcode::kPyInPlace:
    case Opcode::kPyCompare:
    case Opcode::kMatMul:
      return FindOperator(op, types[0], types[1], reader);
    case Opcode::kPyUnary:
      return method(0, op.text == "-" ? "__neg__" : op.text == "+" ? "__pos__" : "__invert__");
    case Opcode::kPyGetItem:
      return method(0, "__getitem__");
    case Opcode::kPySetItem:
      return method(0, "__setitem__");
    case Opcode::kPyIn: {
      std::optional<Overload> found = method(1, "__contains__", Protocol::kAnyAsBool);
      if (found) found->arguments = {1, 0};
      return found;
    }
    case Opcode::kPyTruth: {
      std::optional<Overload> found = method(0, "__bool__", Protocol::kBool);
      return found && found->method == nullptr ? method(0, "__len__", Protocol::kLengthAsBool)
                                               : found;
    }
    case Opcode::kPyGetAttr: {
      PyObject* getter = is_instance ? Accessor(types[0], op.text, "fget", reader) : nullptr;
      if (getter == nullptr || !reader.GetsPlainly(types[0]) ||
          reader.Attribute(types[0], "__getattr__") != nullptr)
        return std::nullopt;
      return Overload{getter, Protocol::kPlain, {0}};
    }
    case Opcode::kPySetAttr: {
      PyObject* setter = is_instance ? Accessor(types[0], op.text, "fset", reader) : nullptr;
      if (setter == nullptr || !reader.SetsPlainly(types[0])) return std::nullopt;
      return Overload{setter, Protocol::kPlain, {0, 1}};
    }
    case Opcode::kPyCall: {
      if (callee != nullptr && PyType_Check(callee))
        return FindConstructor(reinterpret_cast<PyTypeObject*>(callee),
                               OperandsFrom(0, op, types.size()), reader);
      const std::string_view builtin =
          types.size() == 2 && op.keys.empty() ? NameOfCallable(callee) : "";
      if (builtin == "len") return method(1, "__len__", Protocol::kLength);
      return builtin == "abs" ? method(1, "__abs__") : method(0, "__call__");
    }
    default:
      return std::nullopt;
  }
}

// -1 with an exception set, if it is no length.
Py_ssize_t AsLength(PyObject* result) {
  const py::object index = Steal(PyNumber_Index(result));
  if (!index) return -1;
  if (index < py::int_(0)) {
    PyErr_SetString(PyExc_ValueError, "__len__() should return >= 0");
    return -1;
  }
  return PyNumber_AsSsize_t(index.ptr(), PyExc_OverflowError);
}

}  // namespace

PyObject* ClassReader::Attribute(PyTypeObject* type, const std::string& name) {
  const py::object interned = Steal(PyUnicode_InternFromString(name.c_str()));
  if (!interned) throw py::error_already_set();
  return _PyType_Lookup(type, interned.ptr());
}

PyObject* ClassReader::Member(PyObject* descriptor, std::string_view name) {
  return interp::FieldAt<PyObject*>(descriptor, interp::MemberOffset(Py_TYPE(descriptor), name));
}

bool ClassReader::GetsPlainly(PyTypeObject* type) {
  return interp::Wraps(Attribute(type, "__getattribute__"),
                       reinterpret_cast<void*>(PyObject_GenericGetAttr));
}

bool ClassReader::SetsPlainly(PyTypeObject* type) {
  return interp::Wraps(Attribute(type, "__setattr__"),
                       reinterpret_cast<void*>(PyObject_GenericSetAttr));
}

bool IsPythonMethod(PyObject* on_class) {
  return on_class != nullptr &&
         (PyFunction_Check(on_class) ||
          (IsJitFunction(on_class) && PyFunction_Check(AsJitFunction(on_class)->original)));
}

std::optional<Overload> FindOverload(const ir::Op& op, std::span<PyTypeObject* const> types,
                                     PyObject* callee, ClassReader& reader) {
  std::optional<Overload> found = Find(op, types, callee, reader);
  return found && IsPythonMethod(found->method) ? found : std::nullopt;
}

PyObject* FinishOverload(const ir::Op& op, Protocol protocol, std::span<PyObject* const> kept,
                         PyObject* result) {
  if (result == nullptr || protocol == Protocol::kPlain) return result;
  py::object owned = Steal(result);
  switch (protocol) {
    case Protocol::kOperator:
      return result == Py_NotImplemented ? PassOperatorOn(op, kept) : owned.release().ptr();
    case Protocol::kConstructor:
      if (result == Py_None) return Py_NewRef(kept[0]);
      return PyErr_Format(PyExc_TypeError, "__init__() should return None, not '%.200s'",
                          Py_TYPE(result)->tp_name);
    case Protocol::kBool:
      if (PyBool_Check(result)) return owned.release().ptr();
      return PyErr_Format(PyExc_TypeError, "__bool__ should return bool, returned %s",
                          Py_TYPE(result)->tp_name);
    default: {
      const Py_ssize_t number =
          protocol == Protocol::kAnyAsBool ? PyObject_IsTrue(result) : AsLength(result);
      if (number < 0) return nullptr;
      return protocol == Protocol::kLength ? PyLong_FromSsize_t(number) : PyBool_FromLong(number);
    }
  }
}

}  // namespace seamjit::exec
