// What compiled code knows of the classes of its operands.
#pragma once

#include "exec/executor/overloads.h"
#include "exec/specialize/tracer.h"

namespace seamjit::exec::specialize {

// The class that a value is known to be, or null.
PyTypeObject* AsClass(const Value& value);

// Guards and types each object operand that has only been of one built-in type here, or has always
// been the same class, module or builtin.
void RefineOperands(Tracer& t, Opcode code);

// The class of an operand that is an instance, behind a guard unless it is known. Python may assign
// to __class__, so it holds for the current op only. Null if it varies.
PyTypeObject* ClassOf(Tracer& t, size_t operand);

// What that would give, with nothing built. For a number of several kinds, the class of one of
// them.
PyTypeObject* LikelyClassOf(Tracer& t, size_t operand);

// If an operand has been of a few classes, switches on it and calls `lower` in each arm. Its
// argument is false in an arm for all other classes. Nothing, with nothing built, if there is no
// such operand.
std::optional<Ref> SwitchOnClass(Tracer& t, const Step& step,
                                 const std::function<Ref(bool)>& lower);

// Whether a source that gives True or False gives True, for as long as the region runs.
bool AssumeClassFact(Tracer& t, PyTypeObject* type, Source fact, const std::string& name);

class AssumingReader : public ClassReader {
 public:
  explicit AssumingReader(Tracer& t) : t_(t) {}
  PyObject* Attribute(PyTypeObject* type, const std::string& name) override;
  PyObject* Member(PyObject* descriptor, std::string_view name) override;

 private:
  Tracer& t_;
};

// What a class or its bases have under a name, for as long as the region runs. Null if nothing.
PyObject* AssumeClassAttribute(Tracer& t, PyTypeObject* type, const std::string& name);

}  // namespace seamjit::exec::specialize
